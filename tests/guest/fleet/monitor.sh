#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# usage: monitor.sh TOOLS DIR
#
# The fleet's Prometheus, which runs on the host since an emulated one misses its scrapes.
# node_exporter serves it what the guest keeps copying to DIR/collector.

# shellcheck source-path=SCRIPTDIR source=../../lib/tap.sh
. "$(dirname "$0")/../../lib/tap.sh"

packaging=$PWD/packaging tools=$1 out=$2
servers=()

teardown() {
	kill "${servers[@]}"
	wait
	cat ./*.log
}

# serve PROGRAM ARGUMENT...: starts it on a port that the kernel picks, and sets $address.
serve() {
	"$tools/$1" "${@:2}" --web.listen-address=127.0.0.1:0 --log.level=info 2>"$1.log" &
	servers+=($!)
	eventually grep -qs 'msg="Listening on"' "$1.log"
	address=$(sed -n 's/.*msg="Listening on".* address=\([0-9.:]*\).*/\1/p' "$1.log")
}

query() {
	curl -fsS --noproxy '*' "http://$address/api/v1/query" --data-urlencode "query=$1"
}

has_data() {
	[[ $(query "$1" 2>&1 || :) == *'"value":'* ]] || ! sleep 0.5
}

alert_fires() {
	eventually has_data "ALERTS{alertname='$1', workload='shop/db-0', alertstate='firing'}" ||
		fail "$(query 'workload:lockmod_stalled:rate5m{workload="shop/db-0"}[1m]')"
	curl -fsS --noproxy '*' "http://$address/api/v1/alerts" |
		jq --arg name "$1" '.data.alerts[] | select(.labels.alertname == $name and
			.labels.workload == "shop/db-0" and .labels.cause == "a lock").annotations' >"$out/$1"
	assert_match "$(<"$out/$1")" 'locks held by batch/backup-x7k2p'
}

# As Grafana would send them, for the guest and its database.
dashboard_queries() {
	# shellcheck disable=SC2016
	jq -r '(.panels[].targets[]?.expr), (.templating.list[] | select(.type == "query").query |
		capture("label_values\\((?<series>.*), (?<name>\\w+)\\)") | "count by (\(.name)) (\(.series))")' \
		"$packaging/grafana/lockmod.dashboard.json" |
		sed 's/$host/node1/g; s|$workload|shop/db-0|g; s/$__range/1h/g'
}

# Each of the rules' minutes is two seconds here. promtool tests them at their true length.
test_prometheus() {
	local expression nr=0

	serve prometheus-node-exporter --collector.disable-defaults --collector.textfile \
		--collector.textfile.directory="$out/collector"
	sed 's/\<5m\>/10s/; s/\<10m\>/20s/' "$packaging/prometheus/lockmod.rules.yml" >rules.yml
	cat >prometheus.yml <<-END
		global: {scrape_interval: 2s, evaluation_interval: 2s}
		rule_files: [rules.yml]
		scrape_configs: [{job_name: node, static_configs: [{targets: ['$address'], labels: {instance: node1}}]}]
	END
	serve prometheus --config.file=prometheus.yml --storage.tsdb.path=tsdb
	eventually has_data 'lockmod_workload_stalled_seconds_total{workload="shop/db-0"}'
	alert_fires WorkloadStarved
	alert_fires WorkloadLosesTime
	dashboard_queries >queries
	while read -r expression; do
		eventually has_data "$expression"
		nr=$((nr + 1))
	done <queries
	assert_eq $nr "$(grep -c '"expr"\|label_values' "$packaging/grafana/lockmod.dashboard.json")"
}

# The guest may have to wait for its turn.
until [[ -e $out/collector/lockmod.prom ]]; do sleep 1; done
tap_main >"$out/monitor.partial"
mv "$out/monitor.partial" "$out/monitor"
