# shellcheck shell=bash
# Completion of nanfuzz for bash. nanfuzz itself says what fits.
_nanfuzz() {
  local line=${COMP_LINE:0:COMP_POINT} words=() answer=() word i
  # Bash splits words at = : and @ too, so those with no space between them are joined again.
  for ((i = 0; i <= COMP_CWORD; i++)); do
    word=${COMP_WORDS[i]}
    if ((i == 0)) || [[ $line == [[:space:]]* ]]; then
      words+=("")
      line=${line#"${line%%[![:space:]]*}"}
    fi
    ((i < COMP_CWORD)) || word=$line
    words[-1]+=$word
    line=${line:${#word}}
  done
  mapfile -t answer < <("${1/#\~\//$HOME/}" completion bash -- "${words[@]:1}" 2>/dev/null)

  local kept=${words[-1]%"$2"} # bash replaces only what comes after it
  COMPREPLY=()
  for word in "${answer[@]:1}"; do
    word=${word%%$'\t'*}
    COMPREPLY+=("${word#"$kept"}")
  done
  if [[ ${answer[0]-} == folders ]]; then
    compopt -o dirnames
  elif [[ ${answer[0]-} == files ]] && ((${#COMPREPLY[@]} == 0)); then
    compopt -o default
  elif [[ ${answer[0]-} == files ]]; then
    compopt -o filenames
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
  fi
}
complete -F _nanfuzz nanfuzz
