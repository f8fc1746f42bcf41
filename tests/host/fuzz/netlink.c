// SPDX-License-Identifier: GPL-2.0
/* Whatever parses as the module's reply can be saved, read back and reported on. */
#include <assert.h>

#include "capture/capture.h"
#include "fuzz.h"
#include "live/client.h"
#include "live/deadlock.h"

struct replay {
	struct source source;
	const void *data;
	size_t size;
	enum reply_event event;
	struct reply reply;
	struct ledger ledger;
	struct snapshot snapshot;
	bool done;
};

static int replay_next(struct source *source, struct batch *batch)
{
	static const struct origin origin;
	struct replay *replay = container_of(source, struct replay, source);
	struct reply *reply = &replay->reply;

	*batch = (struct batch){ .origin = &origin };
	while (replay->event != REPLY_DONE) {
		replay->event = reply_parse(reply, &replay->data, &replay->size);
		if (replay->event == REPLY_STATUS) {
			ledger_open(&replay->ledger, &reply->status, true);
		} else if (replay->event == REPLY_WINDOW) {
			ledger_add(&replay->ledger, &reply->window);
			batch->window = &reply->window;
		} else if (replay->event == REPLY_DONE) {
			batch->window = ledger_finish(&replay->ledger, &reply->status);
		} else {
			assert(replay->event == REPLY_ERROR ? reply->error > 0 : !replay->size);
			return 0;
		}
		if (batch->window)
			return 1;
	}
	if (replay->done)
		return 0;
	replay->done = true;
	if (deadlock_suspected(reply))
		deadlock_confirm(reply, reply);
	for (size_t i = 0; i < reply->nr_ended; i++)
		*array_push(reply->waits, reply->nr_waits) = reply->ended[i];
	replay->snapshot = (struct snapshot){
		.now = reply->status.now,
		.wall = reply->status.wall,
		.waits = reply->waits,
		.nr_waits = reply->nr_waits,
		.left_out = reply->status.left_out,
		.callers = reply->callers,
		.nr_callers = reply->nr_callers,
		.suspects = reply->suspects,
		.nr_suspects = reply->nr_suspects,
		.running = reply->running,
		.nr_running = reply->nr_running,
	};
	batch->snapshot = &replay->snapshot;
	return 1;
}

static void replay_close(struct source *source)
{
	reply_free(&container_of(source, struct replay, source)->reply);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct scratch saved;
	struct replay replay = {
		.source = { .next = replay_next, .close = replay_close },
		.data = data,
		.size = size,
		.reply.has_command = true,
	};

	reply_begin(&replay.reply);
	assert(save(&replay.source, &saved, false));
	report(saved.path, size / 4);
	return 0;
}
