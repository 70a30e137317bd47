/* Keeps Job.cordoned up to date, for the executors that set replica lists. */
#pragma once

#include "actions/runner/job.h"

/* For Executor.gather. A silent broker makes this slow, so it reads once, and again when Kafka has rejected a
 * request. A broker that does not say counts as not cordoned, which leaves the refusal to Kafka. */
void cordons_refresh(Job *job);
