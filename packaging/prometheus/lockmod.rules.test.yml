# SPDX-License-Identifier: GPL-2.0
# promtool test rules lockmod.rules.test.yml
rule_files: [lockmod.rules.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - series: lockmod_deadlocked_waits{instance="db7", type="mutex"}
        values: 0 0 1
      - series: lockmod_deadlocked_waits{instance="db7", type="rwsem:W"}
        values: 0 0 1
      - series: lockmod_oldest_open_wait_seconds{instance="db7", type="mutex"}
        values: 0 30 90
    alert_rule_test:
      - {eval_time: 1m, alertname: KernelDeadlock}
      - {eval_time: 1m, alertname: KernelLockStuck}
      - eval_time: 2m
        alertname: KernelDeadlock
        exp_alerts:
          - exp_labels: {instance: db7, severity: critical}
            exp_annotations:
              summary: Tasks on db7 are deadlocked; see lockmod-read waiters
      - eval_time: 2m
        alertname: KernelLockStuck
        exp_alerts:
          - exp_labels: {instance: db7, type: mutex, severity: critical}
            exp_annotations:
              summary: A task on db7 has waited 1m 30s for a lock (mutex); see lockmod-read waiters

  # Neither mild contention, nor a short burst, nor a reload of the module is an alert.
  - interval: 1m
    input_series:
      - series: lockmod_wait_seconds_sum{instance="busy", type="mutex"}
        values: 0+600x20
      - series: lockmod_wait_seconds_sum{instance="mild", type="mutex"}
        values: 0+60x20
      - series: lockmod_wait_seconds_sum{instance="burst", type="mutex"}
        values: 0+0x17 9000+0x2
      - series: lockmod_wait_seconds_sum{instance="reloaded", type="mutex"}
        values: 900000+1x9 0+1x10
    alert_rule_test:
      - {eval_time: 8m, alertname: KernelLockContention}
      - eval_time: 20m
        alertname: KernelLockContention
        exp_alerts:
          - exp_labels: {instance: busy, type: mutex, severity: warning}
            exp_annotations:
              summary: On average 10 tasks on busy wait for a lock (mutex); see lockmod-read --since 15m

  - interval: 1m
    input_series:
      - series: lockmod_losses_total{instance="db7", kind="no_slot"}
        values: 5+0x9 8+0x30
      - series: lockmod_losses_total{instance="db7", kind="estimated"}
        values: 0+9x40
    alert_rule_test:
      - {eval_time: 9m, alertname: LockmodLosingWaits}
      - eval_time: 10m
        alertname: LockmodLosingWaits
        exp_alerts:
          - exp_labels: {instance: db7, kind: no_slot, severity: info}
            exp_annotations:
              summary: lockmod on db7 has no room for some waits; raise max_waits
      - {eval_time: 30m, alertname: LockmodLosingWaits}

  - interval: 1m
    input_series:
      - series: lockmod_read_time_seconds{instance="db7"}
        values: 0+60x10 600+0x10
    alert_rule_test:
      - {eval_time: 15m, alertname: LockmodStale}
      - eval_time: 16m
        alertname: LockmodStale
        exp_alerts:
          - exp_labels: {instance: db7, severity: warning}
            exp_annotations:
              summary: "The lockmod figures of db7 are old: the module is unloaded, or its timer does not run"

  - interval: 1m
    input_series:
      - series: lockmod_lost_wakeup_waits{instance="db7", type="mutex"}
        values: 0 0 2
      - series: lockmod_oldest_blocked_task_seconds{instance="db7"}
        values: 30 90 150
      - series: lockmod_left_out_waits{instance="db7"}
        values: 0 0 40
    alert_rule_test:
      - {eval_time: 1m, alertname: KernelLostWakeup}
      - {eval_time: 1m, alertname: KernelTaskBlocked}
      - {eval_time: 1m, alertname: LockmodLeavingOutWaits}
      - eval_time: 2m
        alertname: KernelLostWakeup
        exp_alerts:
          - exp_labels: {instance: db7, severity: critical}
            exp_annotations:
              summary: Tasks on db7 sleep on though their lock is free; see lockmod-read waiters
      - eval_time: 2m
        alertname: KernelTaskBlocked
        exp_alerts:
          - exp_labels: {instance: db7, severity: critical}
            exp_annotations:
              summary: A task on db7 has been blocked for 2m 30s; see lockmod-read waiters
      - eval_time: 2m
        alertname: LockmodLeavingOutWaits
        exp_alerts:
          - exp_labels: {instance: db7, severity: warning}
            exp_annotations:
              summary: 40 waits in progress on db7 are in no gauge; raise max_waits

  # Four hosts go down. One stays down, and one of the others comes back without the module.
  - interval: 1m
    input_series:
      - series: up{job="node", instance="without"}
        values: 1x4 0x9 1x30
      - series: lockmod_read_time_seconds{job="node", instance="without"}
        values: 0+60x4 stale
      - series: up{job="node", instance="with"}
        values: 1x4 0x9 1x30
      - series: lockmod_read_time_seconds{job="node", instance="with"}
        values: 0+60x4 stale _x11 1020+60x28
      - series: up{job="node", instance="down"}
        values: 1x4 0x40
      - series: lockmod_read_time_seconds{job="node", instance="down"}
        values: 0+60x4 stale
      - series: up{job="node", instance="never-had-it"}
        values: 1x4 0x9 1x30
    alert_rule_test:
      - {eval_time: 24m, alertname: LockmodMissing}
      - eval_time: 40m
        alertname: LockmodMissing
        exp_alerts:
          - exp_labels: {job: node, instance: without, severity: warning}
            exp_annotations:
              summary: without is up, but has lost its lockmod figures; see lockmod-read doctor

  # db stalls for 12 s every 5 minutes, from the 6th on. Its series does not exist before that.
  - interval: 1m
    input_series:
      - series: lockmod_read_time_seconds{instance="node1"}
        values: 0+60x40
      - series: lockmod_workload_stalled_seconds_total{instance="node1", kind="pod", workload="shop/db-0", container_name="postgres", cause="a lock", epoch="1"}
        values: _x6 12x4 24x4 36x4 48x4 60x4 72x4 84x4
      - series: lockmod_workload_caused_seconds_total{instance="node1", kind="unit", workload="backup.service", to="others", epoch="2"}
        values: _x6 90x4 180x4 270x4 360x4 450x4 540x4 630x4
      - series: lockmod_workload_caused_seconds_total{instance="node1", kind="pod", workload="shop/web", to="itself", epoch="3"}
        values: 0+600x40
      - series: lockmod_workload_stalled_seconds_total{instance="node1", kind="unit", workload="cron.service", cause="a file lock", epoch="6"}
        values: 0x20 60+60x20
      # One such stall is no alert, nor is the total of a series that has come back with its name.
      - series: lockmod_workload_stalled_seconds_total{instance="node1", kind="pod", workload="shop/once", cause="a lock", epoch="4"}
        values: _x6 12x34
      - series: lockmod_workload_stalled_seconds_total{instance="node1", kind="pod", workload="8f3c2a1b", cause="a lock", epoch="5"}
        values: 5000x6 stale
      - series: lockmod_workload_stalled_seconds_total{instance="node1", kind="pod", workload="shop/old", cause="a lock", epoch="5"}
        values: _x7 5000x33
    promql_expr_test:
      - expr: workload:lockmod_stalled:rate5m > 0
        eval_time: 8m
        exp_samples:
          - labels: workload:lockmod_stalled:rate5m{instance="node1", kind="pod", workload="shop/db-0", cause="a lock"}
            value: 0.04
          - labels: workload:lockmod_stalled:rate5m{instance="node1", kind="pod", workload="shop/once", cause="a lock"}
            value: 0.04
    alert_rule_test:
      - {eval_time: 15m, alertname: WorkloadLosesTime}
      - {eval_time: 35m, alertname: WorkloadStarved}
      - eval_time: 35m
        alertname: WorkloadLosesTime
        exp_alerts:
          - exp_labels: {instance: node1, kind: pod, workload: shop/db-0, cause: a lock, severity: warning}
            exp_annotations:
              summary: shop/db-0 on node1 loses 4% of its time waiting for a lock; see lockmod-read why --since 30m
              suspect: On this host, others waited longest for locks held by backup.service

  # The first scrape of a host brings all that was lost since the load, and that is no news.
  - interval: 1m
    input_series:
      - series: lockmod_read_time_seconds{instance="node2"}
        values: 0+60x20
      - series: lockmod_workload_stalled_seconds_total{instance="node2", kind="unit", workload="calm.service", cause="a lock", epoch="1"}
        values: 9000x20
      - series: lockmod_workload_stalled_seconds_total{instance="node2", kind="unit", workload="db.service", cause="a lock", epoch="2"}
        values: 0+30x20
    alert_rule_test:
      - {eval_time: 9m, alertname: WorkloadStarved}
      - eval_time: 10m
        alertname: WorkloadStarved
        exp_alerts:
          - exp_labels: {instance: node2, kind: unit, workload: db.service, cause: a lock, severity: critical}
            exp_annotations:
              summary: db.service on node2 loses 50% of its time waiting for a lock; see lockmod-read why --since 30m
              suspect: ""
