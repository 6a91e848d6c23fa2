# Bash completion for haricot and haricotd. It reads flags and commands from their --help.
# shellcheck shell=bash

# Prints the terms that the help on stdin lists, such as "-p,--port PORT" or "put".
_haricot_terms() {
  sed -n '/^Examples:/q; /^Positionals:/,/^$/d; s/^  \([^ ]\+\( [^ ]\+\)*\).*/\1/p'
}

# Prints what the flag $1 takes, such as FILE, according to the terms in $2.
_haricot_value_of() {
  local flags value
  while read -r flags value _; do
    [[ ,$flags, == *,"$1",* ]] && echo "$value" && return
  done <<<"$2"
}

# Offers those of the words in $1 that begin with $cur. Not compgen -W, which would run the $(...)
# that a tube's name may hold.
_haricot_offer() {
  local word words
  read -rd '' -a words <<<"$1"
  for word in "${words[@]}"; do
    [[ $word == "$cur"* ]] && COMPREPLY+=("$(printf %q "$word")")
  done
}

# Prints the value of the key $1 in each line of a listing, whose command follows.
_haricot_names() {
  "${@:2}" --server-timeout 1 --json 2>/dev/null | sed -n 's/.*"'"$1"'":"\([^"\\]*\)".*/\1/p'
}

# The arguments are the program and any --server options.
_haricot_tubes() { _haricot_names tube "$@" status; }

_haricot() {
  local cur prev words cword split
  _init_completion -s -n : || return

  local program=${words[0]} command='' operands=0 servers=() terms value i
  __expand_tilde_by_ref program
  terms=$("$program" --help 2>/dev/null | _haricot_terms)
  for ((i = 1; i < cword; i++)); do
    case ${words[i]} in
      --) # What follows is the program of `haricot work`.
        [[ $command == work ]] || return
        # Bash's own words are split at colons too, so they are counted again.
        local offset=1
        until [[ ${COMP_WORDS[offset++]:---} == -- ]]; do :; done
        _command_offset $offset
        return
        ;;
      --server=*) servers+=("${words[i]}") ;;
      -s | --server) servers+=(--server "${words[++i]}") ;;
      -*) [[ $(_haricot_value_of "${words[i]}" "$terms") ]] && ((i++)) ;;
      *)
        if [[ $command == schedule ]]; then
          command+=" ${words[i]}"
          terms+=$'\n'$("$program" schedule "${words[i]}" --help 2>/dev/null | _haricot_terms)
        elif [[ $command ]]; then
          ((operands++))
        elif grep -qxF -e "${words[i]}" <<<"$terms"; then
          command=${words[i]}
          terms+=$'\n'$("$program" "$command" --help 2>/dev/null | _haricot_terms)
        fi
        ;;
    esac
  done

  value=$(_haricot_value_of "$prev" "$terms")
  case $value in
    '') ;;
    FILE) _filedir; return ;;
    DIR) _filedir -d; return ;;
    USER) _haricot_offer "$(compgen -u)"; return ;;
    STATE)
      _haricot_offer 'ready delayed failed'
      if [[ $command == jobs ]]; then _haricot_offer reserved; else _haricot_offer all; fi
      return
      ;;
    OUTCOME) _haricot_offer 'done failed deleted flushed retried expired discarded'; return ;;
    *'|'*) _haricot_offer "${value//|/ }"; return ;;
    GROUPING) _haricot_offer 'error label cause tube'; return ;;
    TUBE) _haricot_offer "$(_haricot_tubes "$program" "${servers[@]}")"; return ;;
    *) return ;;
  esac
  [[ $split == true ]] && return

  if [[ $cur == -* || $program == *haricotd ]]; then
    _haricot_offer "$(grep -oE -e '--[a-z0-9-]+' <<<"$terms" | sort -u)"
    return
  fi
  case $command:$operands in
    :*) _haricot_offer "$(grep '^[a-z]' <<<"$terms")" ;;
    drain:0) _haricot_offer 'on off' ;;
    cluster:0) _haricot_offer step-down ;;
    schedule:0) _haricot_offer "$("$program" schedule --help | _haricot_terms | grep '^[a-z]')" ;;
    'schedule list:0' | 'schedule add:1')
      _haricot_offer "$(_haricot_tubes "$program" "${servers[@]}")"
      ;;
    'schedule '*:0)
      _haricot_offer "$(_haricot_names name "$program" "${servers[@]}" schedule list)"
      ;;
    group:0) _haricot_offer "$(_haricot_names group "$program" "${servers[@]}" group)" ;;
    backup:0 | restore:0) _filedir ;;
    drain:* | cluster:* | workers:* | patterns:* | load:*) ;;
    show:* | delete:* | release:* | edit:* | report:*) ;;
    work:* | dump:* | *:0) _haricot_offer "$(_haricot_tubes "$program" "${servers[@]}")" ;;
  esac
}

complete -F _haricot haricot haricotd
