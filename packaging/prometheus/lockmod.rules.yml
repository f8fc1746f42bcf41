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
