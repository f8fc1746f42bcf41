# SPDX-License-Identifier: GPL-2.0
#
# Reduces the reader's answers to what is promised, and compares two sets of them.

# These must exist, but their values are prose, or ones that the release got wrong.
def free($names): with_entries(if .key | IN($names[]) then .value = "*" else . end);
def holders_extremes: "wait_max_ns", "wait_min_ns", "avg_wait_ns", "max wait", "min wait", "avg wait";
def each_object(f): walk(if type == "object" then f else . end);
def set: map({(.): true}) | add // {};

def members: map(objects | keys[]) | set;

# Of the verdict, only the members are promised. 1.1.0 began a waker's stack in the module.
def json:
	each_object(free(["summary", "notes"]) |
		if .waker then .waker |= free(["stack"]) else . end |
		if has("blind_spots") then .blind_spots |= set else . end) |
	if .report != "why" then .
	else free(["calm", "omitted"]) |
		.causes |= {cause: members, culprit: map(.culprit) | members, finding: map(.findings[]) | members}
	end;

# 1.0.0 had a holder's extremes wrong, its caller, and its stack in a stall.
def json_of_1_0_0:
	each_object(if .status | IN("acquired", "aborted") then .holder |= free(["stack"]) else . end) |
	if .side != "holders" then .
	elif .by | index("caller") then
		.total |= free([holders_extremes]) | .rows |= (.[:1] | map(map_values("*"))) |
		free(["omitted"])
	else (.total, .rows[]) |= free([holders_extremes])
	end;

# Cells go by position, as they do for a program.
def csv($query; $release):
	(.[0] | ltrimstr("# output: ") | split(", ")) as $columns |
	(if $query | startswith("stalls -Y blocked") then ["owner caller"]
	elif $release != "1.0.0" then []
	elif $query | test(" -o") then [holders_extremes]
	elif $query | startswith("stalls") then ["owner caller", "owner stacktrace"]
	else [] end) as $free |
	map(select(test("^([^#]|# (output|histogram):)")) | startswith("#") as $comment |
		split(", ") | to_entries |
		map(if ($comment | not) and ($columns[.key] | IN($free[])) then .value = "*" else . end |
			.key |= tostring) | from_entries);

# Prometheus and folded stacks: a name, then a value.
def series:
	map(select(test("^([^#]|# TYPE)")) | capture("^(?<key>.*) (?<value>[^ ]*)$")) | from_entries;

def answers($release):
	"\n" + . | split("\n== ")[1:][] | split("\n") | map(select(. != "")) | .[0] as $query | .[1:] |
	{($query): (
		if $query | test("json") then map(fromjson | json | if $release == "1.0.0" then json_of_1_0_0 else . end)
		elif $query | test("prometheus|folded") then series
		elif $query | test("-x,") then csv($query; $release)
		else map(gsub(" +"; " ")) end)};

# A line for each value of $old that the input lacks. Objects may gain members.
def lacks($old; $path):
	if type == "object" and ($old | type) == "object" then
		($old | keys_unsorted[]) as $key |
		if has($key) then .[$key] | lacks($old[$key]; "\($path)/\($key)")
		else "\($path)/\($key) is gone" end
	elif type == "array" and ($old | type) == "array" and length == ($old | length) then
		range(length) as $i | .[$i] | lacks($old[$i]; "\($path)/\($i)")
	elif . == $old then empty
	else "\($path) was \($old | tojson[:200]), and is \(tojson[:200])"
	end;
