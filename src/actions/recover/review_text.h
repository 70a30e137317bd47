/* The part of a review's text that only its drafting needs. */
#pragma once

#include "actions/recover/review.h"

/* Sets the summary and the phrase, from the drafts and the finished bounds. */
void recovery_review_name(RecoveryReview *review);
