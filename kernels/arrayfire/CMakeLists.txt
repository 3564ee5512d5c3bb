# Only the contract, for `--contract` on an adapter of your own.
nanfuzz_begin_family(arrayfire c++ "" "")
foreach(device cpu cuda)
  _nanfuzz_note(${device} "there is no adapter for ArrayFire, as none has been run against the library; its contract is lib/nanfuzz/targets/arrayfire/contract.json")
endforeach()
