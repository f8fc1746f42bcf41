# SPDX-License-Identifier: GPL-2.0
# Example alerts. The ranges suit a file that is written once a minute.
groups:
  - name: lockmod
    rules:
      - alert: KernelDeadlock
        expr: sum without (type) (lockmod_deadlocked_waits) > 0
        labels:
          severity: critical
        annotations:
          summary: "Tasks on {{ $labels.instance }} are deadlocked; see lockmod-read waiters"

      - alert: KernelLostWakeup
        expr: sum without (type) (lockmod_lost_wakeup_waits) > 0
        labels:
          severity: critical
        annotations:
          summary: "Tasks on {{ $labels.instance }} sleep on though their lock is free; see lockmod-read waiters"

      # The limit of the kernel's own hung-task check. A busy disk makes shorter sleeps usual.
      - alert: KernelTaskBlocked
        expr: lockmod_oldest_blocked_task_seconds > 120
        labels:
          severity: critical
        annotations:
          summary: "A task on {{ $labels.instance }} has been blocked for {{ $value | humanizeDuration }}; see lockmod-read waiters"

      - alert: KernelLockStuck
        expr: lockmod_oldest_open_wait_seconds > 60
        labels:
          severity: critical
        annotations:
          summary: "A task on {{ $labels.instance }} has waited {{ $value | humanizeDuration }} for a lock ({{ $labels.type }}); see lockmod-read waiters"

      # Seconds of waiting a second are the mean number of tasks that wait.
      - alert: KernelLockContention
        expr: rate(lockmod_wait_seconds_sum[5m]) > 4
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "On average {{ $value | humanize }} tasks on {{ $labels.instance }} wait for a lock ({{ $labels.type }}); see lockmod-read --since 15m"

      - alert: LockmodLosingWaits
        expr: increase(lockmod_losses_total{kind="no_slot"}[15m]) > 0
        labels:
          severity: info
        annotations:
          summary: "lockmod on {{ $labels.instance }} has no room for some waits; raise max_waits"

      - alert: LockmodLeavingOutWaits
        expr: lockmod_left_out_waits > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $value }} waits in progress on {{ $labels.instance }} are in no gauge; raise max_waits"

      # node_exporter serves the last file for ever, whatever became of its writer.
      - alert: LockmodStale
        expr: time() - lockmod_read_time_seconds > 300
        labels:
          severity: warning
        annotations:
          summary: "The lockmod figures of {{ $labels.instance }} are old: the module is unloaded, or its timer does not run"

      # After a reboot there is no file, so the series vanish. On a host from which lockmod
      # was removed on purpose, silence this for a week.
      - alert: LockmodMissing
        expr: >-
          max_over_time(lockmod_read_time_seconds[7d])
          unless on (job, instance) lockmod_read_time_seconds
          and on (job, instance) up == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is up, but has lost its lockmod figures; see lockmod-read doctor"

  # The dashboard needs these too. A workload's series appears when it first loses time, and
  # rate() would miss that. But it starts from 0 and never falls, so a difference is exact.
  - name: lockmod-workloads
    rules:
      - record: instance:lockmod_elapsed:seconds5m
        expr: lockmod_read_time_seconds - lockmod_read_time_seconds offset 5m > 0

      # The mean number of a workload's tasks that wait.
      - record: workload:lockmod_lost:rate5m
        expr: >-
          sum without (epoch, container_name) (
            lockmod_workload_lost_seconds_total
              - on (job, instance, epoch) group_left lockmod_workload_lost_seconds_total offset 5m
            or lockmod_workload_lost_seconds_total and on (job, instance) instance:lockmod_elapsed:seconds5m
          ) / on (job, instance) group_left instance:lockmod_elapsed:seconds5m

      # The mean number of tasks that wait for locks that it holds.
      - record: workload:lockmod_caused:rate5m
        expr: >-
          sum without (epoch, container_name) (
            lockmod_workload_caused_seconds_total
              - on (job, instance, epoch) group_left lockmod_workload_caused_seconds_total offset 5m
            or lockmod_workload_caused_seconds_total and on (job, instance) instance:lockmod_elapsed:seconds5m
          ) / on (job, instance) group_left instance:lockmod_elapsed:seconds5m

      # The share of its time that it is stalled. A long wait counts as it ends, so this can exceed 1.
      - record: workload:lockmod_stalled:rate5m
        expr: >-
          max without (epoch, container_name) (
            lockmod_workload_stalled_seconds_total
              - on (job, instance, epoch) group_left lockmod_workload_stalled_seconds_total offset 5m
            or lockmod_workload_stalled_seconds_total and on (job, instance) instance:lockmod_elapsed:seconds5m
          ) / on (job, instance) group_left instance:lockmod_elapsed:seconds5m

      # 12 s in every 5 minutes is 4%. The root cgroup has the kernel's threads, which wait on
      # behalf of others, and the causes that are left out are what a healthy task may choose.
      - alert: WorkloadLosesTime
        expr: >-
          clamp_max(avg_over_time(workload:lockmod_stalled:rate5m{workload!="/",
            cause!~"a timer|a vfork child|a file lock|an event|any sleep|its cgroup to be thawed"}[10m]), 1) > 0.03
        for: 10m
        labels:
          severity: warning
        annotations: &who
          summary: >-
            {{ $labels.workload }} on {{ $labels.instance }} loses {{ $value | humanizePercentage }}
            of its time waiting for {{ $labels.cause }}; see lockmod-read why --since 30m
          suspect: >-
            {{ if eq $labels.cause "a lock" }}{{ with printf
            "topk(1, avg_over_time(workload:lockmod_caused:rate5m{instance=%q, to='others', workload!=%q}[10m]) > 0.03)"
            $labels.instance $labels.workload | query }}On this host, others waited longest for locks held by
            {{ . | first | label "workload" }}{{ end }}{{ end }}

      - alert: WorkloadStarved
        expr: clamp_max(workload:lockmod_stalled:rate5m{cause="a lock"}, 1) > 0.25
        for: 5m
        labels:
          severity: critical
        annotations: *who
