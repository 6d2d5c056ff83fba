#compdef gpucmp gpucmpd
# Completes gpucmp and gpucmpd in zsh, from their own --help.
local -a command
[[ $service == gpucmp ]] && ((CURRENT > 2)) && command=($words[2])
if [[ $PREFIX == -* ]]; then
  compadd -- $(${~words[1]} $command --help 2>/dev/null | sed -En 's/^  (-.,)?(--[a-z-]+).*/\2/p')
elif [[ $service == gpucmp ]] && ((CURRENT == 2)); then
  compadd -- $(${~words[1]} --help | sed -En 's/^  ([a-z]+) .*/\1/p')
else
  [[ $command == (run|explain) && $words[CURRENT-1] != -* || $words[CURRENT-1] == --from ]] &&
    compadd -- @GPUCMP_BUILTINS@
  _files
fi
