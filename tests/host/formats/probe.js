// SPDX-License-Identifier: GPL-2.0
// Looks at a page, and works its controls, for html.sh.
'use strict';

const lines = [];

const say = value => lines.push([value].flat().join('|'));
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const texts = (selector, within) => all(selector, within).map(node => node.textContent.trim());
const frame = (graph, name) =>
	all(`#${graph} .frames button`).find(button => button.title.startsWith(`${name}: `));

// Each label, with the percentage of the graph's width that it has on the screen.
const frames = graph => all(`#${graph} .frames button`).map(button =>
	`${button.textContent} ${Math.round(100 * button.offsetWidth / button.parentNode.offsetWidth)}`);

function type(input, text) {
	input.value = text;
	input.dispatchEvent(new Event('input'));
}

function probe(steps) {
	steps();
	document.body.dataset.said = btoa(String.fromCharCode(...new TextEncoder().encode(lines.join('\n'))));
}
