/* Kafka's error codes. The enum holds those that kmedic acts on; the table behind it knows more. */
#pragma once

#include "base/format.h"

enum {
    KAFKA_UNKNOWN_SERVER_ERROR = -1,
    KAFKA_OK = 0,
    KAFKA_OFFSET_OUT_OF_RANGE = 1,
    KAFKA_UNKNOWN_TOPIC_OR_PARTITION = 3,
    KAFKA_LEADER_NOT_AVAILABLE = 5,
    KAFKA_NOT_LEADER_OR_FOLLOWER = 6,
    KAFKA_REQUEST_TIMED_OUT = 7,
    KAFKA_NETWORK_EXCEPTION = 13,
    KAFKA_COORDINATOR_LOAD_IN_PROGRESS = 14,
    KAFKA_COORDINATOR_NOT_AVAILABLE = 15,
    KAFKA_NOT_COORDINATOR = 16,
    KAFKA_TOPIC_AUTHORIZATION_FAILED = 29,
    KAFKA_GROUP_AUTHORIZATION_FAILED = 30,
    KAFKA_CLUSTER_AUTHORIZATION_FAILED = 31,
    KAFKA_UNSUPPORTED_SASL_MECHANISM = 33,
    KAFKA_ILLEGAL_SASL_STATE = 34,
    KAFKA_UNSUPPORTED_VERSION = 35,
    KAFKA_INVALID_REPLICA_ASSIGNMENT = 39,
    KAFKA_INVALID_CONFIG = 40,
    KAFKA_NOT_CONTROLLER = 41,
    KAFKA_INVALID_REQUEST = 42,
    KAFKA_POLICY_VIOLATION = 44,
    KAFKA_TRANSACTIONAL_ID_AUTHORIZATION_FAILED = 53,
    KAFKA_SECURITY_DISABLED = 54,
    KAFKA_STORAGE_ERROR = 56,
    KAFKA_LISTENER_NOT_FOUND = 72,
    KAFKA_ELIGIBLE_LEADERS_NOT_AVAILABLE = 83,
    KAFKA_ELECTION_NOT_NEEDED = 84,
    KAFKA_NO_REASSIGNMENT_IN_PROGRESS = 85,
};

/* "NOT_CONTROLLER"; NULL for a code that is not in the table. */
const char *kafka_code_name(int code);
/* "this node is not the controller (NOT_CONTROLLER)"; "Kafka error 999". */
ShortText kafka_code_text(int code);
/* The user lacks a permission. */
bool kafka_code_is_denial(int code);
/* A change that was answered with this code may have been made, or may still be. */
bool kafka_code_is_uncertain(int code);
