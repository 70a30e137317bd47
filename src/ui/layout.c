#include "ui/layout.h"

#define MOST_IN_COLUMN 6
#define LEAST_HEIGHT 2 /* a title and a row */

typedef struct Slot {
    PaneId pane;
    int weight; /* its share of the rows when there are too few; 0 ends the column */
} Slot;

typedef struct Arrangement {
    int least_width, least_height;
    Slot left[MOST_IN_COLUMN], right[MOST_IN_COLUMN];
} Arrangement;

/* The first that fits is used. A pane that has no slot borrows that of the partitions while it has the focus.
 */
static const Arrangement arrangements[] = {
    {130,
     34,
     {{PANE_FINDINGS, 4}, {PANE_PARTITIONS, 6}, {PANE_BROKERS, 4}, {PANE_QUORUM, 3}, {PANE_TIMELINE, 3}},
     {{PANE_RUNBOOK, 8}, {PANE_PLANS, 2}, {PANE_GROUPS, 2}}},
    {130, 12, {{PANE_FINDINGS, 3}, {PANE_PARTITIONS, 5}, {PANE_BROKERS, 4}}, {{PANE_RUNBOOK, 1}}},
    {40,
     36,
     {{PANE_FINDINGS, 3}, {PANE_PARTITIONS, 5}, {PANE_BROKERS, 3}, {PANE_RUNBOOK, 7}, {PANE_TIMELINE, 2}},
     {{0}}},
    {40, 14, {{PANE_FINDINGS, 4}, {PANE_PARTITIONS, 6}, {PANE_RUNBOOK, 8}}, {{0}}},
};

static bool holds(const Slot *column, PaneId pane)
{
    for (int i = 0; i < MOST_IN_COLUMN && column[i].weight; i++)
        if (column[i].pane == pane)
            return true;
    return false;
}

/* Who gets the next row: the pane furthest below its share, but first those that have more to show. */
static int next_to_grow(const Slot *column, int count, const int *heights, const int *wanted)
{
    int best = 0;
    for (int i = 1; i < count; i++) {
        bool wants = heights[i] < wanted[column[i].pane],
             best_wants = heights[best] < wanted[column[best].pane];
        bool further_below = heights[i] * column[best].weight < heights[best] * column[i].weight;
        if (wants != best_wants ? wants : further_below)
            best = i;
    }
    return best;
}

static void stack(const Slot *column, Rect area, const int *wanted, Layout *layout)
{
    int heights[MOST_IN_COLUMN] = {0}, count = 0;
    while (count < MOST_IN_COLUMN && column[count].weight)
        heights[count++] = LEAST_HEIGHT;
    for (int spare = area.height - count * LEAST_HEIGHT; spare > 0; spare--)
        heights[next_to_grow(column, count, heights, wanted)]++;
    for (int i = 0; i < count; i++) {
        layout->panes[column[i].pane] = (Rect){area.x, area.y, area.width, heights[i]};
        area.y += heights[i];
    }
}

static Layout arrange(Arrangement arrangement, Rect area, PaneId focus, const int *wanted)
{
    if (!holds(arrangement.left, focus) && !holds(arrangement.right, focus))
        for (int i = 0; i < MOST_IN_COLUMN; i++)
            if (arrangement.left[i].pane == PANE_PARTITIONS)
                arrangement.left[i].pane = focus;

    /* In a single column the runbook seldom fits, so it grows while it is being read. */
    for (int i = 0; i < MOST_IN_COLUMN; i++)
        if (arrangement.left[i].pane == PANE_RUNBOOK && focus == PANE_RUNBOOK)
            arrangement.left[i].weight *= 3;

    Layout layout = {0};
    if (arrangement.right[0].weight) {
        int left = MAX_OF(area.width * 11 / 20, area.width - 100);
        layout.divider = (Rect){area.x + left, area.y, 1, area.height};
        stack(arrangement.right, (Rect){area.x + left + 1, area.y, area.width - left - 1, area.height},
              wanted, &layout);
        area.width = left;
    }
    stack(arrangement.left, area, wanted, &layout);
    return layout;
}

Layout layout_panes(Rect area, PaneId focus, bool enlarged, const int wanted[PANE_COUNT])
{
    for (size_t i = 0; i < COUNT_OF(arrangements) && !enlarged; i++)
        if (area.width >= arrangements[i].least_width && area.height >= arrangements[i].least_height)
            return arrange(arrangements[i], area, focus, wanted);
    Layout alone = {0};
    alone.panes[focus] = area;
    return alone;
}
