#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# --format prometheus, with promtool, node_exporter and Prometheus on loopback.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "$0")/lib.sh"

packaging=$format_tests/../../../packaging
servers=()

teardown() {
	((${#servers[@]})) || return 0
	kill "${servers[@]}"
	wait
	cat ./*.log
}

# metrics OPTION...: writes lockmod.prom, and has promtool check it.
metrics() {
	read_ --format prometheus --output lockmod.prom "$@"
	promtool check metrics <lockmod.prom
}

# total METRIC: the sum of its series, without the decimal point.
total() {
	awk -v name="lockmod_$1{" 'index($0, name) == 1 { sub(/\./, "", $NF); sum += $NF }
		END { printf "%.0f\n", sum }' lockmod.prom
}

has() {
	grep -qxF "lockmod_$1" lockmod.prom || fail "no lockmod_$1 in:" "$(<lockmod.prom)"
}

# serve PROGRAM ARGUMENT...: starts it on a port that the kernel picks, and sets $address.
serve() {
	"$@" --web.listen-address=127.0.0.1:0 2>"$1.log" &
	servers+=($!)
	eventually grep -qs 'msg="Listening on"' "$1.log"
	address=$(sed -n 's/.*msg="Listening on".* address=\([0-9.:]*\).*/\1/p' "$1.log")
}

# query EXPRESSION [JQ-PATH]: about each series.
query() {
	curl -fsS --noproxy '*' "http://$address/api/v1/query" --data-urlencode "query=$1" |
		jq -r ".data.result[] | ${2:-.value[1]}"
}

answers() {
	[[ $(query "$1" 2>/dev/null) == "$2" ]]
}

test_totals_are_those_of_the_text_report() {
	local capture

	folded >with-folding
	for capture in data with-folding "$capture_tests/data/every-field.jsonl"; do
		metrics -i "$capture"
		assert_eq "$(total wait_seconds_sum)" "$(text_total wait_total -a -i "$capture")"
		assert_eq "$(total wait_seconds_count)" "$(text_total contended -a -i "$capture")"
		assert_eq "$(total spin_seconds_total)" "$(text_total spin -a -i "$capture")"
		assert_eq "$(total aborted_waits_total)" "$(text_total aborted -a -i "$capture")"
	done
}

test_histogram() {
	metrics -i data
	has 'wait_seconds_bucket{type="mutex",le="0.000065536"} 0'
	has 'wait_seconds_bucket{type="mutex",le="0.000262144"} 10'
	has 'wait_seconds_bucket{type="mutex",le="0.001048576"} 11'
	has 'wait_seconds_bucket{type="mutex",le="+Inf"} 11'
	has 'wait_seconds_count{type="semaphore"} 0'
}

test_open_waits_and_losses() {
	metrics -i "$capture_tests/data/every-field.jsonl"
	has 'open_waits{type="mutex"} 1'
	has 'oldest_open_wait_seconds{type="mutex"} 5.000000002'
	has 'oldest_open_wait_seconds{type="spinlock"} 0.000000000'
	has 'deadlocked_waits{type="mutex"} 1'
	has 'losses_total{kind="no_slot"} 3'
	has 'blind_spot{kind="spinlocks"} 1'
	has 'start_time_seconds 1700000001.000000001'
	has 'read_time_seconds 1700000006.000000001'
}

# oldest_sleep FUNCTION FIELD...: the gauge, with a task asleep there for 300 s and one for 1 s.
oldest_sleep() {
	blocked=("$(asleep 1000 301000 stack=5 "${@:2}")" "$(asleep 300000 301000 stack=5 thread=2)")
	{ begin; window 1000 2000; has='"has_blocked":true' snapshot 301000 ''; end; } |
		sed "s/\"msleep\"/\"$1\"/" >data
	metrics -i data
	has 'blocked_tasks 2'
	sed -n 's/^lockmod_oldest_blocked_task_seconds \([0-9]*\).*/\1/p' lockmod.prom
}

test_a_killable_sleep_is_a_hang_only_in_io() {
	assert_eq "$(oldest_sleep kernel_clone killable=true)" 1
	assert_eq "$(oldest_sleep some_driver killable=true)" 1
	assert_eq "$(oldest_sleep some_driver)" 300
	assert_eq "$(oldest_sleep some_driver killable=true run_state=io)" 300
	assert_eq "$(oldest_sleep rpc_wait_bit_killable killable=true)" 300
	assert_eq "$(oldest_sleep request_wait_answer killable=true)" 300
}

test_callers() {
	{
		begin
		window 1000 2000
		snapshot 1500 '' '' 'type=rwsem:R stack=7 count=1 time=1'
		snapshot 2000 '' '' 'count=2 time=200' 'stack=2 count=3 time=300' \
			'type=spinlock stack=4 count=9 time=400' 'stack=0 count=1 time=9000'
		end
	} >data
	metrics -i data
	has 'caller_waits_total{type="mutex",caller="pipe_read",module="",epoch="7"} 5'
	has 'caller_wait_seconds_total{type="mutex",caller="pipe_read",module="",epoch="7"} 0.000000500'
	assert_eq "$(total caller_waits_total)" 14
	metrics -i data -E 1
	assert_eq "$(total caller_waits_total)" 5
	metrics -i data -Y spinlock
	assert_eq "$(total caller_waits_total)" 9
	assert_no_match "$(<lockmod.prom)" mutex
}

test_a_new_epoch_starts_new_series() {
	{
		begin
		snapshot 2000 '' '' 'count=50 time=50' 'stack=2 epoch=8 count=1 time=1'
		end
	} >data
	metrics -i data
	has 'caller_waits_total{type="mutex",caller="pipe_read",module="",epoch="8"} 1'
	assert_no_match "$(<lockmod.prom)" 'epoch="7"'
}

test_workloads() {
	processes[0]="100 100 db 10 5 /kubepods/pod$(printf %032d 1) - - - - - - - shop/db%22%0a pg"
	workloads=('account=lost process=1 epoch=5 time=3000000000 stalled=1000000000'
		'account=caused_to_itself process=1 epoch=6 time=7' 'account=caused_to_others process=2 epoch=7 time=8'
		'account=slept process=2 stack=5 epoch=8' 'account=lost epoch=1 time=9' 'account=of_a_later_release time=1')
	{ begin; snapshot 2000 ''; end; } >data
	metrics -i data
	has 'workload_lost_seconds_total{kind="pod",workload="shop/db\"\\x0a",container_name="pg",cause="a lock",epoch="5"} 3.000000000'
	has 'workload_caused_seconds_total{kind="cgroup",workload="/system.slice/db2",to="others",epoch="7"} 0.000000008'
	has 'workload_lost_seconds_total{kind="other",workload="(other)",cause="a lock",epoch="1"} 0.000000009'
	has 'workload_lost_seconds_total{kind="cgroup",workload="/system.slice/db2",cause="a timer",epoch="8"} 0.000000000'
	assert_eq "$(total workload_stalled_seconds_total) $(total workload_caused_seconds_total)" '1000000000 15'
	read_ record -q -i data --redact -o redacted
	metrics -i redacted
	assert_eq "$(total workload_lost_seconds_total)" 3000000009
	assert_no_match "$(cat redacted lockmod.prom)" 'shop|db2'
}

test_empty() {
	empty >data
	metrics -i data
	assert_no_match "$(<lockmod.prom)" '^[^#]'
}

test_refuses_what_could_fall() {
	fails 2 'no choice of time' -i data --format prometheus --since 1s
	fails 2 'no choice of time' --format prometheus -d 1s
	fails 2 'no filter but -Y' -i data --format prometheus -p 100
	fails 2 'cannot go with -o' -i data --format prometheus -o
	fails 2 'one result' -i data --format prometheus -I 1s
	host=db2 basic >other
	fails 1 'one host' -i data -i other --format prometheus
}

test_output_is_replaced_whole() {
	metrics -i data
	cp lockmod.prom before
	exec 3<lockmod.prom
	echo broken >broken
	fails 1 broken -i broken --format prometheus --output lockmod.prom
	cmp before lockmod.prom
	odd >data
	metrics -i data
	cmp before - <&3
}

test_every_metric_is_documented_and_every_alert_has_its_metric() {
	local name

	workloads=('account=lost' 'account=caused_to_others')
	{ begin; window 1000 2000; has='"has_blocked":true' snapshot 2000 '' '' count=1; end; } >data
	metrics -i data
	while read -r name; do
		grep -qF "\`$name\`" "$format_tests/../../../docs/formats.md" || fail "$name is not documented"
	done < <(awk '$2 == "TYPE" { print $3 }' lockmod.prom)
	while read -r name; do
		assert_match "$(<lockmod.prom)" "^${name}[{ ]"
	done < <(grep -ohP '(?<!:)lockmod_[a-z_]*(?![a-z_.]*[:*])' "$packaging"/{prometheus/lockmod.rules.yml,grafana/*})
}

test_alert_rules() {
	promtool test rules "$packaging/prometheus/lockmod.rules.test.yml"
}

# As docs/fleet.md sets it up, with a link in the collector's directory.
test_fleet() {
	metrics -i data
	mkdir collector
	ln -s "$PWD/lockmod.prom" collector
	serve prometheus-node-exporter --collector.disable-defaults --collector.textfile \
		--collector.textfile.directory=collector
	cat >prometheus.yml <<-END
		global: {scrape_interval: 200ms, evaluation_interval: 200ms}
		rule_files: [$packaging/prometheus/lockmod.rules.yml]
		scrape_configs: [{job_name: node, static_configs: [{targets: ['$address']}]}]
	END
	serve prometheus --config.file=prometheus.yml --storage.tsdb.path=tsdb
	eventually answers node_textfile_scrape_error 0
	assert_eq "$(query 'round(1e9 * sum(lockmod_wait_seconds_sum))')" "$(text_total wait_total -i data)"
	assert_eq "$(query 'sum(lockmod_wait_seconds_count)')" "$(text_total contended -i data)"
	assert_eq "$(query 'count({__name__=~"lockmod_.*"})')" "$(grep -vc '^#' lockmod.prom)"

	odd >data
	metrics -i data
	eventually answers lockmod_caller_waits_total 1
	assert_eq "$(query lockmod_caller_waits_total .metric.caller)" "$odd_text"

	metrics -i "$capture_tests/data/every-field.jsonl"
	eventually answers 'ALERTS{alertname="KernelDeadlock",alertstate="firing"}' 1
}

tap_main "$@"
