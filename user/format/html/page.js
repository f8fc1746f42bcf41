// SPDX-License-Identifier: GPL-2.0
//
// Draws the flame graphs, and opens the entries that are linked to or printed.
//
// A path is an array: time, count, and indexes into the names, from the root to the type
// of lock. A node's children are found only when it is drawn, and frames too narrow to
// see are drawn as one, so the work follows the size of the picture and not of the data.
'use strict';

const TIME = 0, COUNT = 1, FIRST_NAME = 2;
const MIN_PIXELS = 12, MIN_LABEL_PIXELS = 28;
const UNITS = [[3600e9, 'h'], [60e9, 'm'], [1e9, 's'], [1e6, 'ms'], [1e3, 'us']];

function duration(ns) {
	const unit = UNITS.find(([size]) => ns >= size);

	return unit ? `${(ns / unit[0]).toFixed(2)} ${unit[1]}` : `${ns} ns`;
}

// The text counts both as it is and as a regular expression. Two forms that the page itself
// shows are taken literally: "function+0x1f", and a word in brackets such as "[mutex]".
function matcher(text) {
	const contains = name => name.toLowerCase().includes(text.toLowerCase());
	const [, symbol] = text.match(/^([\w.]+)\+0x[\da-f]+/i) ?? [];

	if (symbol)
		return name => name.split(' ')[0] === symbol;
	try {
		const pattern = new RegExp(text.replace(/(?<=^|[ |(^])\[([\w:-]+)\](?=$|[ |)$])/g, '\\[$1\\]'), 'i');

		return name => contains(name) || pattern.test(name);
	} catch {
		return contains;
	}
}

// The depth is the number of names of each path that lead to the node.
function makeNode(parent, name, depth, paths) {
	const node = { parent, name, depth, paths, time: 0, count: 0 };
	const byType = new Map();

	for (const path of paths) {
		const type = path[path.length - 1];

		node.time += path[TIME];
		node.count += path[COUNT];
		byType.set(type, (byType.get(type) ?? 0) + path[TIME]);
	}
	for (const [type, time] of byType)
		if (node.type === undefined || time > byType.get(node.type))
			node.type = type;
	return node;
}

class Flame {
	constructor(section, paths) {
		const find = selector => section.querySelector(selector);

		find('.paths').after(document.querySelector('template#flame').content.cloneNode(true));
		this.names = find('.names').textContent.split('\n');
		this.paths = paths;
		this.total = paths.reduce((sum, path) => sum + path[TIME], 0);
		// One wait can be behind several holders, so their counts do not add up to waits.
		this.counted = section.id === 'waiters';
		this.matches = [];
		this.frames = find('.frames');
		this.detail = find('.detail');
		this.output = find('output');
		this.query = find('[type=search]');
		this.only = find('[name=only]');
		this.invert = find('[name=invert]');
		this.reset = find('[name=reset]');

		this.query.oninput = () => this.search();
		this.only.onchange = this.invert.onchange = () => this.rebuild();
		this.reset.onclick = () => this.zoom(this.root);
		this.frames.onmouseleave = () => this.describe(this.focus);
		section.addEventListener('keydown', event => {
			if (event.key === 'Escape')
				this.zoom(this.root);
		});
		addEventListener('resize', () => this.width !== this.frames.clientWidth && this.draw());
		this.rebuild();
	}

	rebuild() {
		const only = this.only.checked && this.query.value;

		this.root = makeNode(null, null, 0, only ? this.matching(this.paths, 0) : this.paths);
		this.zoom(this.root);
	}

	// Drawing replaces every frame, so the keyboard's focus has to be given back.
	zoom(node, focused = this.frames.contains(document.activeElement)) {
		this.focus = node;
		this.reset.disabled = node === this.root;
		this.draw();
		this.describe(node);
		if (focused)
			this.focusFrame.focus({ preventScroll: true });
	}

	nameAt(path, depth, inverted) {
		if (FIRST_NAME + depth >= path.length)
			return undefined;
		return path[inverted ? path.length - 1 - depth : FIRST_NAME + depth];
	}

	// Those of the paths that have a match from this depth on.
	matching(paths, depth) {
		const inverted = this.invert.checked;

		return paths.filter(path => {
			for (let at = depth; FIRST_NAME + at < path.length; at++)
				if (this.matches[this.nameAt(path, at, inverted)])
					return true;
			return false;
		});
	}

	search() {
		const text = this.query.value.trim();

		this.matches = text ? this.names.map(matcher(text)) : [];
		this.output.value = text &&
			`Matches: ${this.amount(makeNode(null, null, 0, this.matching(this.paths, 0)))}`;
		if (this.only.checked)
			this.rebuild();
		else
			this.draw();
	}

	// The widest first.
	children(node) {
		if (node.children)
			return node.children;

		const byName = new Map(), inverted = this.invert.checked;

		for (const path of node.paths) {
			const name = this.nameAt(path, node.depth, inverted);

			if (byName.has(name))
				byName.get(name).push(path);
			else if (name !== undefined)
				byName.set(name, [path]);
		}
		node.children = [...byName]
			.map(([name, paths]) => makeNode(node, name, node.depth + 1, paths))
			.sort((a, b) => b.time - a.time);
		return node.children;
	}

	label(node) {
		if (node.rest)
			return `${node.rest} narrow frame${node.rest === 1 ? '' : 's'}`;
		return node.name === null ? 'all' : this.names[node.name];
	}

	amount(node) {
		return `${duration(node.time)} (${(100 * node.time / (this.total || 1)).toFixed(1)}%)`;
	}

	sentence(node) {
		const count = this.counted ? ` in ${node.count} wait${node.count === 1 ? '' : 's'}` : '';

		return `${this.label(node)}: ${this.amount(node)}${count}`;
	}

	describe(node) {
		this.detail.textContent = this.sentence(node) +
			(node === this.root ? '. Click a frame to zoom.' : '');
	}

	addFrame(node, row, left, share) {
		const frame = document.createElement('button');
		const matches = node.rest ?
			this.matches.length > 0 && this.matching(node.paths, node.depth).length > 0 :
			this.matches[node.name];

		if (share * this.width >= MIN_LABEL_PIXELS)
			frame.textContent = this.label(node);
		frame.title = this.sentence(node);
		frame.className = `${matches ? 'match' : ''} ${node.rest ? 'rest' : ''}`;
		frame.dataset.type = node.parent ? this.names[node.type].slice(1, -1) : '';
		frame.style.cssText = `--depth:${row};left:${100 * left}%;width:${100 * share}%`;
		frame.onmouseenter = frame.onfocus = () => this.describe(node);
		frame.onclick = () => this.zoom(node, true);
		this.rows = Math.max(this.rows, row + 1);
		return this.picture.appendChild(frame);
	}

	addBelow(node, row, left) {
		const children = this.children(node), whole = this.focus.time || 1;
		const narrow = child => child.time / whole * this.width < MIN_PIXELS;
		let shown = 0;

		// Zooming into the narrow frames must bring out some of them, however many they are.
		for (const child of children) {
			if (narrow(child) && (shown || node !== this.focus))
				break;
			this.addFrame(child, row, left, child.time / whole);
			this.addBelow(child, row + 1, left);
			left += child.time / whole;
			shown++;
		}
		if (shown === children.length)
			return;

		const others = children.slice(shown);
		const rest = makeNode(node.rest ? node.parent : node, null, node.depth,
			others.flatMap(child => child.paths));

		rest.rest = others.length;
		this.addFrame(rest, row, left, rest.time / whole);
	}

	draw() {
		const above = [];

		this.width = this.frames.clientWidth;
		this.picture = document.createDocumentFragment();
		this.rows = 0;
		for (let node = this.focus.parent; node; node = node.parent)
			above.unshift(node);
		above.forEach((node, row) => this.addFrame(node, row, 0, 1).classList.add('above'));
		this.focusFrame = this.addFrame(this.focus, above.length, 0, 1);
		this.addBelow(this.focus, above.length + 1, 0);
		this.frames.style.setProperty('--rows', this.rows);
		this.frames.replaceChildren(this.picture);
	}
}

for (const section of document.querySelectorAll('section.flame')) {
	const data = section.querySelector('.paths'), paths = JSON.parse(data.textContent);

	if (paths.length)
		new Flame(section, paths);
	else
		data.after(Object.assign(document.createElement('p'),
			{ className: 'empty', textContent: 'No stacks to show.' }));
}

function reveal(hash) {
	document.getElementById(hash.slice(1))?.closest('details')?.setAttribute('open', '');
}

reveal(location.hash);
addEventListener('click', event => reveal(event.target.closest('a')?.hash ?? ''));
addEventListener('beforeprint', () => {
	const closed = document.querySelectorAll('details:not([open])');

	closed.forEach(details => details.open = true);
	addEventListener('afterprint', () => closed.forEach(details => details.open = false), { once: true });
});
