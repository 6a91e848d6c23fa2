#!/usr/bin/env bash
# Usage: cluster.sh FOLDER [FLAGS]
# Runs three etcd members and three nodes on this machine until Ctrl-C, for trying a cluster out.
# Their data and logs are kept in FOLDER, and FLAGS go to each node. HARICOTD and ETCD may name the
# programs, and LOOPBACK another address than 127.0.0.1.
set -euo pipefail
folder=${1:?name a folder for the data and the logs}
host=${LOOPBACK:-127.0.0.1}
members=() nodes=() urls='' peers=''

# Not `wait`, which can hang on a process that ended just as a signal interrupted the last `wait`.
await_end() {
  for pid; do
    while kill -0 "$pid"; do sleep 0.05; done
  done
}

stop() {
  trap '' INT TERM HUP
  set +e
  exec 2>/dev/null
  # The nodes go first, since they need etcd to leave in good order. One may have been frozen.
  if ((${#nodes[@]})); then
    kill -TERM "${nodes[@]}"
    kill -CONT "${nodes[@]}" "${members[@]}"
    await_end "${nodes[@]}"
  fi
  # etcd has synced all that it has acknowledged, and a gentle stop of every member is slow.
  kill -KILL "${members[@]}"
  await_end "${members[@]}"
  exit "$1"
}

# setsid keeps the terminal's Ctrl-C from these, so that `stop` decides the order.
start_member() {
  setsid "${ETCD:-etcd}" --name "e$1" --data-dir "$folder/e$1" --initial-cluster "$peers" \
    --listen-client-urls "http://$host:2379$1" --advertise-client-urls "http://$host:2379$1" \
    --listen-peer-urls "http://$host:2380$1" --initial-advertise-peer-urls "http://$host:2380$1" \
    --heartbeat-interval=50 --election-timeout=500 --pre-vote --snapshot-count=1000 \
    &>"$folder/e$1.log" &
  members+=($!)
}

start_node() {
  setsid "${HARICOTD:-haricotd}" --etcd "$urls" --node "q$1" --peer "$host:1139$1" \
    --listen "$host:1130$1" --http "$host:1138$1" "${@:2}" &>"$folder/q$1.log" &
  nodes+=($!)
}

# Usage: check NAME PID
check() {
  kill -0 "$2" 2>/dev/null && return
  echo "$1 has ended. The end of $folder/$1.log:" >&2
  tail -n 3 "$folder/$1.log" >&2
  exit 1
}

is_well() (
  exec 2>/dev/null 3<>"/dev/tcp/$host/1130$1" || exit
  printf 'stats-cluster\r\nstats-etcd\r\nquit\r\n' >&3
  report=$(timeout 1 cat <&3)
  grep -qE '^leader: "?q' <<<"$report" && [[ $report != *unhealthy* ]]
)

mkdir -p "$folder"
for n in 1 2 3; do
  urls+=${urls:+,}http://$host:2379$n
  peers+=${peers:+,}e$n=http://$host:2380$n
done
trap 'stop $?' EXIT
trap 'exit 0' INT TERM HUP
for n in 1 2 3; do start_member $n; done
for n in 1 2 3; do start_node $n "${@:2}"; done

ready=false
until $ready; do
  ready=true
  for n in 1 2 3; do is_well $n || ready=false; done
  sleep 0.2
  for n in 1 2 3; do
    check e$n "${members[n - 1]}"
    check q$n "${nodes[n - 1]}"
  done
done

for n in 1 2 3; do
  printf 'etcd e%d  pid %-8d http://%s:2379%d\n' $n "${members[n - 1]}" "$host" $n
done
for n in 1 2 3; do
  printf 'node q%d  pid %-8d %s:1130%d  dashboard http://%s:1138%d\n' \
    $n "${nodes[n - 1]}" "$host" $n "$host" $n
done
cat <<END

  haricot --server $host:11301+$host:11302+$host:11303 cluster

Kill one node and one member to see a failover. Logs are in $folder/. Ctrl-C stops them all.
END
# Bash would else report each process that the user kills.
wait 2>/dev/null
