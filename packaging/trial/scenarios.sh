#!/usr/bin/env bash
# What run.sh does inside its containers. Steps that the manual gives are read from the manual.
set -euo pipefail

config=/etc/haricot/haricot.toml
manual=/usr/share/doc/haricot/operations.md

# Usage: steps HEADING [N]. Prints the Nth shell example under a heading of $manual.
steps() {
  awk -v heading="$1" -v wanted="${2:-1}" '
    /^```$/ { printing = 0 }
    printing { print; found = 1 }
    /^#+ / { here = substr($0, index($0, " ") + 1) == heading }
    here && /^```sh$/ { printing = ++seen == wanted }
    END { exit !found }' $manual
}
follow() {
  local commands
  commands=$(steps "$@")
  bash -exc "$commands"
}

refuses() { if "$@"; then return 1; fi; }
equal() { [[ $1 == "$2" ]]; }
has() { [[ $1 == *"$2"* ]]; }
property() { systemctl show --value --property="$1" "${2:-haricot.service}"; }
property_is() { equal "$(property "$1" "${3:-}")" "$2"; }
logged() { has "$(journalctl --output=cat "${@:2}")" "$1"; }
eventually() {
  for _ in {1..600}; do
    "$@" && return
    sleep 0.1
  done
  return 1
}

install_haricot() { dpkg --install /haricot.deb; }
accepts() { (: <"/dev/tcp/127.0.0.1/$1"); }
fetch() { php -r "readfile('http://127.0.0.1:$1$2');"; }
serving() { haricot "$@" status >/dev/null; }
restarted() { property_is NRestarts "$1" && property_is ActiveState active; }

put_jobs() { php /php/bulk.php 127.0.0.1 11300 put 1000 >/tmp/put.json; }
expect_jobs() {
  php /php/bulk.php 127.0.0.1 11300 work >/tmp/got.json
  grep -q '"job 1000"' /tmp/got.json
  cmp /tmp/put.json /tmp/got.json
}

# Installs the same programs as the next version, and prints what dpkg has said.
upgrade() {
  if [[ ! -e /tmp/next.deb ]]; then
    dpkg-deb --raw-extract /haricot.deb /tmp/next
    sed -i 's/^Version: .*/&+next/' /tmp/next/DEBIAN/control
    dpkg-deb -Znone --build /tmp/next
  fi
  dpkg --install /tmp/next.deb 2>&1
}
runs_installed_program() { equal "$(readlink "/proc/$(property MainPID)/exe")" /usr/bin/haricotd; }

# Usage: ask REQUEST REPLY. The client is this shell, on descriptor 3.
ask() {
  local reply
  printf '%b\r\n' "$1" >&3
  read -r -t 10 -u 3 reply
  has "$reply" "$2"
}
hold_a_job() {
  local id
  id=$(haricot put held --ttr 10m hello)
  exec 3<>/dev/tcp/127.0.0.1/11300
  ask 'use mine' USING
  ask "reserve-job $id" RESERVED
  read -r -t 10 -u 3
  held=$id
}
# Only its holder can touch a job.
still_holds_the_job() {
  ask "touch $held" TOUCHED
  ask list-tube-used 'USING mine'
}

# Usage: hands_over COMMAND... The service must not have stopped, nor the client lost anything.
hands_over() {
  local pid run said
  pid=$(property MainPID) run=$(property InvocationID)
  said=$("$@")
  has "$said" "from process $pid to process $(property MainPID)."
  property_is InvocationID "$run"
  property_is ActiveState active
  runs_installed_program
  still_holds_the_job
  eventually test ! -e "/proc/$pid"
}

# Usage: exits_with STATUS COMMAND...
exits_with() {
  local status=0
  "${@:2}" || status=$?
  equal $status "$1"
}

new_certificate() {
  openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost \
    -addext subjectAltName=DNS:localhost \
    -keyout /etc/haricot/server.key -out /etc/haricot/server.crt
  chgrp haricot /etc/haricot/server.key
  chmod 640 /etc/haricot/server.key
}

# Usage: add_socket NAME PORT
add_socket() {
  printf '%s\n' '[Socket]' "ListenStream=127.0.0.1:$2" Service=haricot.service \
    "FileDescriptorName=$1" >"/etc/systemd/system/haricot-$1.socket"
  systemctl stop haricot
  systemctl start "haricot-$1.socket" haricot
}

# Usage: beanstalkd_with_jobs [FLAGS]
beanstalkd_with_jobs() {
  dpkg --install /beanstalkd.deb
  echo "BEANSTALKD_EXTRA=\"${1:-}\"" >>/etc/default/beanstalkd
  systemctl restart beanstalkd
  eventually accepts 11300
  put_jobs
  local pid
  pid=$(property MainPID beanstalkd)
  install_haricot
  property_is MainPID "$pid" beanstalkd
  property_is ActiveState inactive
  property_is UnitFileState disabled
}

# Usage: switch_on_rpm LINE... Debian's beanstalkd stands in for the old server.
switch_on_rpm() {
  mkdir /etc/sysconfig
  printf '%s\n' "$@" >/etc/sysconfig/beanstalkd
  steps 'With a binlog' | sed s/-debian/-rpm/ | bash -ex
}

scenario_bare_root() {
  setpriv --reuid=haricot --regid=haricot --clear-groups haricotd --config $config &
  eventually serving
  haricot put emails hello
  kill -9 $!
  wait $! || true
  setpriv --reuid=haricot --regid=haricot --clear-groups haricotd --config $config &
  eventually serving
  haricot work emails --stop-when-empty -- tee /tmp/body
  equal "$(cat /tmp/body)" hello
  refuses haricot show 1
  kill $!
  wait $!
}

# run.sh has done the manual's cmake steps, with DESTDIR.
scenario_from_source() {
  cp -r /from-source/usr/local /usr/
  manual=/usr/local/share/doc/haricot/operations.md
  steps 'From source' | grep -v ^cmake | bash -ex
  has "$(property ExecStart)" /usr/local/etc/haricot/haricot.toml
  put_jobs
  haricot-handover
  kill -9 "$(property MainPID)"
  eventually restarted 1
  expect_jobs
  haricot put emails hello
  has "$(haricot work emails --stop-when-empty -- tr h H)" Hello
}

scenario_service() {
  install_haricot
  property_is ActiveState active
  property_is UnitFileState enabled
  systemctl status haricot
  [[ $(property StatusText) ]]
  equal "$(stat -c %U "/proc/$(property MainPID)")" haricot
  systemd-analyze security --threshold=20 haricot | tail -n 1

  # The sandbox is in force, and lets segments be made and compacted.
  grep -Px 'Seccomp:\t2' "/proc/$(property MainPID)/status"
  has "$(nsenter --mount --target "$(property MainPID)" touch /var/lib/other 2>&1)" Read-only
  head -c 40M /dev/zero | base64 --wrap=60000 | haricot put large --lines >/dev/null
  haricot flush large --state all --yes
  eventually test ! -e /var/lib/haricot/haricot.00000003
  put_jobs

  kill -9 "$(property MainPID)"
  eventually restarted 1
  # A fed watchdog is quiet, and a starved one bites.
  sleep 35
  restarted 1
  kill -STOP "$(property MainPID)"
  eventually restarted 2
  logged 'Watchdog timeout' --unit=haricot

  echo 'tube = ["emails max-attempts=7"]' >>$config
  systemctl reload haricot
  eventually bash -c 'haricot --json configure emails | grep -q max_attempts.:7'
  echo 'colour = "green"' >>$config
  refuses systemctl reload haricot
  restarted 2
  expect_jobs
}

scenario_no_restart_loop() {
  install_haricot
  put_jobs
  echo 'colour = "green"' >>$config
  refuses systemctl restart haricot
  sleep 3
  property_is ExecMainStatus 2
  property_is NRestarts 0
  logged colour --unit=haricot

  sed -i /colour/d $config
  printf damage | dd of=/var/lib/haricot/haricot.00000001 bs=1 seek=500 conv=notrunc
  refuses systemctl start haricot
  sleep 3
  property_is ExecMainStatus 3
  property_is NRestarts 0
  logged haricot.00000001 --unit=haricot --priority=crit
  refuses logged 'listening on' --unit=haricot --priority=warning
  follow 'After damage'
  haricot show 1000
}

scenario_taken_port() {
  systemd-run --unit=other php -S 127.0.0.1:11300
  eventually accepts 11300
  has "$(install_haricot)" 'port 11300 is taken'
  property_is ActiveState inactive
  property_is UnitFileState disabled
  systemctl stop other
  install_haricot
  property_is ActiveState inactive
}

scenario_beside_beanstalkd() {
  beanstalkd_with_jobs
  sed -i '/^listen/s/11300/11301/' $config
  systemctl enable --now haricot
  haricot --server 127.0.0.1:11301 put emails hello
  install_haricot
  haricot --server 127.0.0.1:11301 show 1
  dpkg --purge haricot
  expect_jobs
}

scenario_tls_and_unix_socket() {
  install_haricot
  new_certificate
  sed -i -e 's|^listen = .*|listen = ["tls:127.0.0.1:11301", "unix:/run/haricot/queue.sock"]|' \
    -e 's/^#\(socket-mode\|tls-cert\|tls-key\) /\1 /' $config
  systemctl restart haricot
  local tls=(--server tls:localhost:11301 --tls-ca /etc/haricot/server.crt)
  haricot "${tls[@]}" put emails hello
  local as_nobody=(setpriv --reuid=nobody --regid=nogroup)
  "${as_nobody[@]}" --groups=haricot haricot --server unix:/run/haricot/queue.sock show 1
  refuses "${as_nobody[@]}" --clear-groups haricot --server unix:/run/haricot/queue.sock show 1

  new_certificate
  refuses serving "${tls[@]}"
  systemctl reload haricot
  eventually serving "${tls[@]}"
  chgrp root /etc/haricot/server.key
  refuses systemctl reload haricot
  serving "${tls[@]}"

  chgrp haricot /etc/haricot/server.key
  add_socket tls 11302
  refuses accepts 11301
  serving "${tls[@]/11301/11302}"
}

scenario_http() {
  install_haricot
  sed -i 's/^#http /http /' $config
  systemctl restart haricot
  put_jobs
  has "$(fetch 11380 /metrics)" 'haricot_jobs{state="ready"} 1000'
  has "$(fetch 11380 /)" '<title>'

  add_socket http 11381
  refuses accepts 11380
  equal "$(fetch 11381 /readyz)" ok
  hold_a_job
  hands_over haricot-handover
  equal "$(fetch 11381 /readyz)" ok
  expect_jobs
}

scenario_socket() {
  install_haricot
  follow 'Restarts without refused connections'
  # Clients that come during a restart wait.
  systemctl restart haricot &
  while kill -0 $!; do accepts 11300; done
  wait $!
  put_jobs
  systemctl stop haricot
  expect_jobs

  # A waiting client has a server that cannot start tried again, but only up to the limit.
  echo 'colour = "green"' >>$config
  systemctl stop haricot
  refuses serving
  eventually property_is ActiveState failed haricot.socket
  sed -i /colour/d $config
  follow 'Restarts without refused connections' 2
  serving

  mkdir /etc/systemd/system/haricot.socket.d
  printf '[Socket]\nListenStream=/run/haricot.sock\n' \
    >/etc/systemd/system/haricot.socket.d/unix.conf
  systemctl daemon-reload
  systemctl stop haricot.socket haricot
  systemctl start haricot.socket
  serving --server unix:/run/haricot.sock
  hold_a_job
  hands_over upgrade
  serving --server unix:/run/haricot.sock
  # The socket unit still has the port.
  systemctl stop haricot
  serving --server unix:/run/haricot.sock
  dpkg --remove haricot
  property_is ActiveState inactive haricot.socket
}

scenario_worker() {
  install_haricot
  mkdir -p /srv/app
  cat >/srv/app/send <<'END'
#!/bin/sh
echo started
sleep 2
echo "$(id -un) $* $(cat)" >/tmp/sent
END
  chmod +x /srv/app/send
  follow Workers
  refuses systemctl start haricot-worker@mistyped
  property_is ActiveState inactive haricot-worker@mistyped
  haricot put emails hello
  eventually logged started --identifier=haricot-worker@emails
  # Removal stops the worker, which first finishes its job.
  dpkg --remove haricot
  equal "$(cat /tmp/sent)" 'haricot-worker --from shop hello'
  property_is ActiveState inactive haricot-worker@emails
  install_haricot
  serving
  refuses haricot show 1
}

scenario_upgrade_and_removal() {
  install_haricot
  put_jobs
  echo 'max-job-size = 12345' >>$config
  local pid
  pid=$(property MainPID)
  upgrade
  refuses property_is MainPID "$pid"
  has "$(haricot --json stats)" '"max_job_size":12345'

  dpkg --remove haricot
  property_is ActiveState inactive
  install_haricot
  has "$(haricot --json stats)" '"max_job_size":12345'

  dpkg --purge haricot
  equal "$(find /etc -name '*haricot*')" ''
  install_haricot
  expect_jobs
}

scenario_handover() {
  install_haricot
  put_jobs
  hold_a_job
  hands_over upgrade
  echo 'max-job-size = 12345' >>$config
  hands_over haricot-handover
  has "$(haricot --json stats)" '"max_job_size":12345'
  has "$(haricot --json stats)" '"total_handovers":2'
  equal "$(property StatusText)" 'listening on 127.0.0.1:11300'
  grep -Px 'Seccomp:\t2' "/proc/$(property MainPID)/status"
  refuses logged 'reception only permitted' --unit=haricot
  equal "$(cat "/proc/$(property MainPID)/oom_score_adj")" "$(cat /proc/self/oom_score_adj)"

  # The new process feeds the watchdog, and takes a reload.
  sleep 35
  restarted 0
  still_holds_the_job
  echo 'tube = ["emails max-attempts=7"]' >>$config
  systemctl reload haricot
  eventually bash -c 'haricot --json configure emails | grep -q max_attempts.:7'

  # systemd notices its death, and its standstill.
  kill -9 "$(property MainPID)"
  eventually restarted 1
  haricot-handover
  kill -STOP "$(property MainPID)"
  eventually restarted 2
  logged 'Watchdog timeout' --unit=haricot
  expect_jobs
}

# systemd takes the new process for its own child if the old one has exited by the time it looks.
hands_over_to_a_stranger() {
  haricot-handover && journalctl --sync && logged 'not our child' --unit=haricot
}

scenario_stop_after_handover() {
  install_haricot
  head -c 60000 /dev/zero | haricot put large
  hold_a_job
  eventually hands_over_to_a_stranger
  # Replies that nobody reads make the stop take its time.
  printf 'peek 1\r\n%.0s' {1..1000} >&3
  systemctl stop haricot
  refuses logged SIGKILL --unit=haricot
  property_is ExecMainCode 1 # It has exited by itself.
  property_is ExecMainStatus 0
  property_is Result success
  exits_with 3 haricot-handover
}

scenario_handover_refused() {
  install_haricot
  hold_a_job
  local pid said
  pid=$(property MainPID)
  sed -i '/^listen/s/11300/11301/' $config
  said=$(upgrade)
  has "${said#*no handover}" listen
  has "$said" 'Nothing was restarted'
  # The same reason again is a result too.
  exits_with 1 timeout 20 haricot-handover
  sed -i '/^listen/s/11301/11300/' $config

  echo 'colour = "green"' >>$config
  has "$(haricot-handover 2>&1)" colour
  sed -i /colour/d $config

  printf '#!/bin/sh\nexit 101\n' | install /dev/stdin /usr/sbin/policy-rc.d
  has "$(upgrade)" 'policy-rc.d leaves'
  property_is MainPID "$pid"
  refuses runs_installed_program
  still_holds_the_job
  hands_over haricot-handover
}

scenario_upgrade_from_first_release() {
  dpkg --install /released/haricot_*.deb
  put_jobs
  local said
  said=$(upgrade)
  has "$said" 'Restarting haricot.service this once'
  refuses logged USR2 --unit=haricot
  restarted 0
  runs_installed_program
  hold_a_job
  hands_over upgrade
  expect_jobs
}

scenario_back_to_first_release() {
  install_haricot
  put_jobs
  cp /released/haricot_*.deb OLDER.deb
  echo 'APT::Get::Assume-Yes "true";' >/etc/apt/apt.conf.d/yes
  manual=${manual%/*}/upgrades.md follow 'To release 0.1.0'
  has "$(haricotd --version)" 0.1.0
  runs_installed_program
  expect_jobs
}

scenario_switch_with_binlog() {
  beanstalkd_with_jobs '-b /var/lib/beanstalkd'
  follow 'With a binlog'
  logged 'imported 1000 jobs' --unit=haricot
  equal "$(stat -c %U "/proc/$(property MainPID)")" beanstalkd
  systemd-analyze security haricot | tail -n 1
  kill -9 "$(property MainPID)"
  eventually restarted 1
  expect_jobs

  # Neither package's upgrade may undo the switch.
  put_jobs
  hold_a_job
  hands_over dpkg --install /beanstalkd.deb /haricot.deb
  ask "delete $held" DELETED
  property_is ActiveState inactive beanstalkd
  has "$(haricot --json stats)" '"current_jobs_ready":1000'

  follow 'Leaving beanstalkd behind'
  dpkg --purge beanstalkd
  systemctl restart haricot
  equal "$(stat -c %U /var/lib/haricot/haricot.mark)" haricot
  expect_jobs
}

scenario_switch_undone() {
  beanstalkd_with_jobs '-b /var/lib/beanstalkd'
  install -D /dev/null /var/lib/beanstalkd/beanstalkd-import/binlog.1
  refuses follow 'With a binlog'
  property_is ExecMainStatus 3
  follow 'With a binlog' 2
  eventually accepts 11300
  expect_jobs
}

scenario_switch_with_binlog_in_tmp_and_a_socket() {
  beanstalkd_with_jobs '-b /var/tmp -f0 -z 100000'
  systemctl stop beanstalkd
  systemctl enable --now beanstalkd.socket
  serving
  follow 'With a binlog'
  has "$(haricot --json stats)" '"max_job_size":100000'
  expect_jobs
}

scenario_switch_without_binlog() {
  beanstalkd_with_jobs
  follow 'Without a binlog' 1
  follow 'With a binlog'
  follow 'Without a binlog' 2
  kill -9 "$(property MainPID)"
  eventually restarted 1
  steps 'Leaving beanstalkd behind' | grep -v ' mv ' | bash -ex
  expect_jobs
}

scenario_nightly_backup() {
  local folder=/var/lib/haricot-backup
  manual=/usr/share/doc/haricot/backups.md
  install_haricot
  put_jobs
  follow 'Every night'
  has "$(property NextElapseUSecRealtime haricot-backup.timer)" 03:00:00
  mv $folder/*.backup queue.backup

  # A failure deletes nothing, and is tried again.
  touch -d '15 days ago' $folder/old.backup
  systemctl stop haricot
  systemctl start --no-block haricot-backup
  eventually property_is SubState auto-restart haricot-backup.service
  test -e $folder/old.backup
  follow Restoring 1
  follow Restoring 2
  # The next try comes after a minute, which is as long as one of these waits.
  eventually test ! -e $folder/old.backup || eventually test ! -e $folder/old.backup
  has "$(haricot restore --check $folder/*.backup)" '1000 jobs'
  expect_jobs
}

scenario_switch_on_rpm() {
  beanstalkd_with_jobs '-b /var/lib/beanstalkd'
  switch_on_rpm 'ADDR=-l 127.0.0.1' 'PORT=-p 11300' 'USER=-u beanstalkd' 'MAX_JOB_SIZE=-z 70000' \
    'BINLOG_DIR=-b /var/lib/beanstalkd' 'BINLOG_FSYNC_PERIOD=-f 0' 'BINLOG_SIZE=-s 1048576'
  has "$(haricot --json stats)" '"max_job_size":70000'
  has "$(haricot --json stats)" '"binlog_max_size":1048576'
  hold_a_job
  hands_over upgrade
  expect_jobs
}

scenario_switch_on_rpm_with_nothing_set() {
  beanstalkd_with_jobs
  follow 'Without a binlog' 1
  switch_on_rpm '#USER=-u beanstalkd'
  follow 'Without a binlog' 2
  logged 0.0.0.0:11300 --unit=haricot
  systemctl restart haricot
  expect_jobs
}

if [[ $1 == --list ]]; then
  declare -F | sed -n 's/^declare -f scenario_//p'
  exit
fi
exec >"/results/$1.log" 2>&1
trap 'set +x; [[ -d /run/systemd/system ]] && journalctl --unit="haricot*"' EXIT
cd /tmp
set -x
"scenario_$1"
touch "/results/$1.passed"
