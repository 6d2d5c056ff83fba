# shellcheck shell=bash
# Completes gpucmp and gpucmpd in bash, from their own --help.
_gpucmp() {
  local word=${COMP_WORDS[COMP_CWORD]} command=() choices
  [[ $1 == *gpucmp ]] && ((COMP_CWORD > 1)) && command=("${COMP_WORDS[1]}")
  if [[ $word == -* ]]; then
    choices=$("${1/#\~/$HOME}" "${command[@]}" --help 2>/dev/null |
      sed -En 's/^  (-.,)?(--[a-z-]+).*/\2/p')
  elif [[ $1 == *gpucmp ]] && ((COMP_CWORD == 1)); then
    choices=$("${1/#\~/$HOME}" --help | sed -En 's/^  ([a-z]+) .*/\1/p')
  elif [[ ${command[*]} =~ ^(run|explain)$ && $3 != -* || $3 == --from ]]; then
    choices="@GPUCMP_BUILTINS@"
    # A job can be a file too.
    compgen -f -- "$word" >/dev/null && compopt -o filenames 2>/dev/null
    mapfile -t COMPREPLY < <(compgen -f -- "$word")
  fi
  mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "${choices:-}" -- "$word")
}
complete -o default -F _gpucmp gpucmp gpucmpd
