#include "actions/planning/assignment.h"
#include "actions/runner/executor.h"
#include "base/file.h"

bool assignment_suits(const Action *action)
{
    return !action->executor || action->executor->moves_replicas;
}

bool assignment_export(const Plan *plan, Direction direction, const char *path, Error *error)
{
    JsonWriter json = {.pretty = true};
    json_begin_object(&json, NULL);
    json_put_int(&json, "version", 1);
    json_begin_array(&json, "partitions");
    FOR_EACH (const PlanRow, row, plan->rows) {
        json_begin_object(&json, NULL);
        json_put_string(&json, "topic", row->topic);
        json_put_int(&json, "partition", row->partition);
        json_put_ids(&json, "replicas", direction == DIRECTION_FORWARD ? row->replicas : row->before);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    bool written = file_replace(path, buf_text(&json.out), json.out.length, error);
    buf_free(&json.out);
    return written;
}
