/* Where each pane goes: a pure function of the size, the focus and how much each pane has to show. */
#pragma once

#include "ui/term/canvas.h"

/* In the order of their digits. */
typedef enum PaneId {
    PANE_FINDINGS,
    PANE_PARTITIONS,
    PANE_BROKERS,
    PANE_QUORUM,
    PANE_RUNBOOK,
    PANE_TIMELINE,
    PANE_GROUPS,
    PANE_PLANS,
    PANE_COUNT,
} PaneId;

typedef struct Layout {
    Rect panes[PANE_COUNT]; /* with the title's row; no height if the pane is not shown */
    Rect divider;           /* between two columns; no height if there is one column */
} Layout;

/* `wanted` is the height at which each pane would show all that it has. The pane in focus is always shown,
 * and alone if `enlarged`. The widths do not depend on `wanted`. */
Layout layout_panes(Rect area, PaneId focus, bool enlarged, const int wanted[PANE_COUNT]);
