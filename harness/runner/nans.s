# nf_settle_nans ss|ps, N: makes 0x7fffffff of a NaN in the first lane, or in any, of %xmmN.
	.macro nf_settle_with lanes, result, spare
	movaps \spare, .Lnf_saved(%rip)
	movaps \result, \spare
	cmpunordps \spare, \spare
	andps .Lnf_lanes_\lanes(%rip), \spare
	orps \spare, \result
	pslld $31, \spare
	xorps \spare, \result
	movaps .Lnf_saved(%rip), \spare
	.endm

	.macro nf_settle_nans lanes, number
	.if \number == 15
	nf_settle_with \lanes, %xmm15, %xmm14
	.else
	nf_settle_with \lanes, %xmm\number, %xmm15
	.endif
	.endm

	.data
	.balign 16
.Lnf_saved:
	.long 0, 0, 0, 0
.Lnf_lanes_ss:
	.long -1, 0, 0, 0
.Lnf_lanes_ps:
	.long -1, -1, -1, -1
	.text
