# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Drives one headless Chromium through WebDriver, so that keys and clicks are real ones.

# shellcheck source-path=SCRIPTDIR source=lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

# WebDriver's codes for keys, as UTF-8.
# shellcheck disable=SC2034
backspace=$'\xee\x80\x83' tab=$'\xee\x80\x84' enter=$'\xee\x80\x87' escape=$'\xee\x80\x8c'
probe=$(<"$format_tests/probe.js")

# webdriver PATH JQ-FILTER [ARGUMENT...]: posts what the filter makes of $ARGS.positional,
# which it gets as its input, and prints the value of the answer.
webdriver() {
	jq -n "\$ARGS.positional | $2" --args -- "${@:3}" |
		curl -sS --noproxy '*' --max-time 120 --data-binary @- "$driver_url$1" |
		jq -cr '.value | if type == "object" and .error then .message | halt_error else . // empty end'
}

browser_stop() {
	curl -s --noproxy '*' --max-time 30 -o /dev/null -X DELETE "$driver_url"
	kill "$driver_pid"
	wait "$driver_pid"
	rm -rf "$browser_dir"
}

# The browser lasts until the script ends.
browser_start() {
	local flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-sync
		--disable-background-networking --disable-component-update --hide-scrollbars
		'--host-resolver-rules=MAP * ~NOTFOUND') session

	((EUID)) || flags+=(--no-sandbox)
	browser_dir=$(mktemp -d)
	TMPDIR=$browser_dir chromedriver --port=0 >"$browser_dir/log" 2>&1 &
	driver_pid=$! driver_url=''
	trap 'browser_stop || :' EXIT
	eventually grep -qs 'successfully on port' "$browser_dir/log" || fail "$(<"$browser_dir/log")"
	driver_url=http://127.0.0.1:$(sed -n 's/.*successfully on port \([0-9]*\).*/\1/p' "$browser_dir/log")
	session=$(webdriver /session '{ capabilities: { alwaysMatch: { "goog:chromeOptions": { args: . },
		"goog:loggingPrefs": { browser: "ALL" } } } }' "${flags[@]}") || fail 'Chromium did not start'
	driver_url+=/session/$(jq -r .sessionId <<<"$session")
}

# open_page OPTION...: of lockmod-read. The window is $width pixels wide.
open_page() {
	read_ --format html "$@" >page.html
	webdriver /goog/cdp/execute "{ cmd: \"Emulation.setDeviceMetricsOverride\", params: {
		width: ${width:-1280}, height: ${height:-900}, deviceScaleFactor: 1, mobile: false } }" >/dev/null
	webdriver /url '{ url: .[0] }' "file://$PWD/page.html"
}

# look EXPRESSION: evaluates it with the helpers of probe.js. An array is joined with |.
look() {
	webdriver /execute/sync '{ script: .[0], args: [] }' "$probe return [$1].flat().join('|');"
}

# sees EXPRESSION EXPECTED
sees() {
	local seen

	seen=$(look "$1")
	[[ $seen == "$2" ]] || fail "line ${BASH_LINENO[0]}: expected:" "$2" 'but got:' "$seen"
}

# click EXPRESSION: with the mouse, in the middle of that element, and so on whatever covers it.
click() {
	local place

	place=$(look "middle($1)")
	webdriver /actions '.[0] / "|" | map(tonumber) | { actions: [{ type: "pointer", id: "mouse",
		actions: [{ type: "pointerMove", duration: 0, x: .[0], y: .[1] },
			{ type: "pointerDown", button: 0 }, { type: "pointerUp", button: 0 }] }] }' "$place"
}

# press KEYS: one after the other, into whatever has the focus.
press() {
	webdriver /actions '{ actions: [{ type: "key", id: "keyboard",
		actions: [(.[0] / "")[] | { type: ("keyDown", "keyUp"), value: . }] }] }' "$1"
}

# print_page: to page.pdf, and as text to page.txt.
print_page() {
	webdriver /print '{ background: true }' | base64 -d >page.pdf
	pdftotext -layout page.pdf page.txt
}

# A refused request or an exception would show in the console.
teardown() {
	assert_eq "$(webdriver /se/log '{ type: "browser" }')" '[]'
}
