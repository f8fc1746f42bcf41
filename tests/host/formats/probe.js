// SPDX-License-Identifier: GPL-2.0
// What the expressions in html.sh use to look at a page.
'use strict';

const all = selector => [...document.querySelectorAll(selector)];
const one = selector => document.querySelector(selector);
const texts = selector => all(selector).map(node => node.textContent.trim());
const frame = (graph, name) =>
	all(`#${graph} .frames button`).find(button => button.title.startsWith(`${name}: `));

// Each label, with the percentage of the graph's width that it has on the screen.
const frames = graph => all(`#${graph} .frames button`).map(button => `${button.textContent} ${extent(button)[1]}`);

// Scrolls to an element, and returns where its first line is in the window.
function middle(element) {
	element.scrollIntoView({ block: 'center' });

	const box = element.getClientRects()[0];

	return [box.x + box.width / 2, box.y + box.height / 2].map(Math.floor);
}

// The text of those elements that reach beyond the right edge of the window.
const cutOff = selector => all(selector)
	.filter(node => node.getBoundingClientRect().right > innerWidth).map(node => node.textContent);

// Whether an element is displayed, and begins inside the window.
const inSight = node => node.checkVisibility() &&
	node.getBoundingClientRect().top >= 0 && node.getBoundingClientRect().top < innerHeight;

// Where an element begins in its parent, and its width, as percentages.
function extent(node) {
	const box = node.getBoundingClientRect(), whole = node.parentNode.getBoundingClientRect();

	return [box.left - whole.left, box.width].map(pixels => Math.round(100 * pixels / whole.width));
}

// The table row or the entry that the last link led to.
const target = () => one(':target').closest('tr, details, article');

function paste(input, text) {
	input.value = text;
	input.dispatchEvent(new Event('input'));
	return text;
}
