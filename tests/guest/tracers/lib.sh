# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Turns the kernel's other tracers on and off, on the functions of lockmod_test.ko and on those
# that lockmod's probes call.

tracing=/sys/kernel/tracing

kprobes_on() {
	printf '%s\n' 'p:lockmod/unwind unwind_next_frame' 'p:lockmod/peek copy_from_kernel_nofault' \
		'r:lockmod/site lockmod_test:lmt_site_a' 'r:lockmod/take lockmod_test:lmt_take' \
		'r:lockmod/lock mutex_lock_killable' >$tracing/kprobe_events
	echo 1 >$tracing/events/lockmod/enable
}

kprobes_off() {
	[[ ! -d $tracing/events/lockmod ]] || echo 0 >$tracing/events/lockmod/enable
	: >$tracing/kprobe_events
}

graph_on() {
	echo 'lmt_* mutex_lock* __mutex_lock* vfs_write stack_trace_save* find_pid_ns' \
		>$tracing/set_ftrace_filter
	echo function_graph >$tracing/current_tracer
}

graph_off() {
	echo nop >$tracing/current_tracer
}
