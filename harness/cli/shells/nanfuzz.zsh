#compdef nanfuzz
# Completion of nanfuzz for zsh. nanfuzz itself says what fits.
_nanfuzz() {
  local -a answer offers
  local line found=1 program=${(Q)words[1]}
  answer=("${(@f)$(${program/#\~\//$HOME/} completion zsh -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
  for line in $answer[2,-1]; do
    line=${${line//:/\\:}%$'\t'}
    offers+=("${line/$'\t'/:}")
  done
  _describe nanfuzz offers && found=0
  compset -P 1 '--[^=]#='
  case $answer[1] in
    files) _files && found=0 ;;
    folders) _files -/ && found=0 ;;
  esac
  return found
}

if [[ $zsh_eval_context[-1] == loadautofunc ]]; then
  _nanfuzz "$@"
else
  compdef _nanfuzz nanfuzz
fi
