/* What the keys do. A `needs_` function gives the reason why a key cannot be used now, or NULL; the command
 * beside it in the key table runs only after NULL. */
#pragma once

#include "ui/state.h"

typedef void CommandRun(Console *console, Key key);
typedef const char *CommandObstacle(const Console *console);

/* commands/looking.c */
CommandRun focus_next, focus_previous, focus_numbered, enlarge_pane, open_details, go_back, start_filter,
    next_order, toggle_all, open_what_if, open_add_log, open_help, repaint, suspend, quit;
CommandObstacle needs_row, needs_orders, needs_partitions, needs_broker;

/* commands/runbook.c */
CommandRun draft_step, answer_step, skip_step, tick_step, reopen_step, choose_runbook;
CommandObstacle needs_offer, needs_question, needs_skippable, needs_tickable, needs_marked;

/* commands/acting.c */
CommandRun open_actions, open_resume, open_undo, open_note;
CommandObstacle needs_snapshot, needs_interrupted, needs_applied;

/* commands/steering.c */
CommandRun open_controls, open_fix;
CommandObstacle needs_moving, needs_fix;

/* commands/replay.c */
CommandRun toggle_play, step_frame, seek_change, seek_end;
CommandObstacle needs_frames;

/* Opens the form for an action, filled in with these arguments. */
void open_action_form(Console *console, const char *name, const ActionArgumentList *arguments);
