/* Starts a recovery as a process of its own. */
#pragma once

#include "actions/recover/review.h"

/* Starts `kmedic recover --apply` on a confirmed review, and returns at once. The process outlives this one.
 * It ends at the first step that the review does not cover, or that is a person's. Follow it through the
 * RecoveryHistory: even a refusal reaches the journal. Fails with STATUS_REFUSED under --read-only, without
 * the right confirmation, and while another recovery runs. */
bool recovery_launch(const Settings *settings, const RecoveryReview *review, const Confirmation *confirmation,
                     Error *error);
