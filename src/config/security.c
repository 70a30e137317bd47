#include "config/security.h"

const char *const protocol_names[PROTOCOL_COUNT] = {
    [PROTOCOL_PLAINTEXT] = "PLAINTEXT",
    [PROTOCOL_SSL] = "SSL",
    [PROTOCOL_SASL_PLAINTEXT] = "SASL_PLAINTEXT",
    [PROTOCOL_SASL_SSL] = "SASL_SSL",
};

const char *const mechanism_names[MECHANISM_COUNT] = {
    [MECHANISM_PLAIN] = "PLAIN",
    [MECHANISM_SCRAM_SHA_256] = "SCRAM-SHA-256",
    [MECHANISM_SCRAM_SHA_512] = "SCRAM-SHA-512",
    [MECHANISM_OAUTHBEARER] = "OAUTHBEARER",
    [MECHANISM_AWS_MSK_IAM] = "AWS_MSK_IAM",
    [MECHANISM_GSSAPI] = "GSSAPI",
};

const char *const store_type_names[STORE_TYPE_COUNT] = {
    [STORE_PEM] = "PEM",
    [STORE_JKS] = "JKS",
    [STORE_PKCS12] = "PKCS12",
};

bool security_has_tls(const Security *security)
{
    return security->protocol == PROTOCOL_SSL || security->protocol == PROTOCOL_SASL_SSL;
}

bool security_has_sasl(const Security *security)
{
    return security->protocol == PROTOCOL_SASL_PLAINTEXT || security->protocol == PROTOCOL_SASL_SSL;
}

bool material_is_given(Material material)
{
    return material.path || material.pem;
}
