# These come before the builder's own flags, which therefore win. `make HARDEN_CFLAGS= HARDEN_LDFLAGS=` drops them.

# The flags, if this compiler takes them without a warning on this machine.
if_accepted = $(shell $(CC) -Werror $(1) -include string.h -fsyntax-only -xc /dev/null 2>/dev/null && echo $(1))
fortify = -U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=$(1)

ifeq ($(origin HARDEN_CFLAGS),undefined)
HARDEN_CFLAGS := -fPIE -fstack-protector-strong $(call if_accepted,-fstack-clash-protection) \
    $(or $(call if_accepted,-fcf-protection),$(call if_accepted,-mbranch-protection=standard))
# Fortifying needs the optimiser, and a second definition is a warning.
ifneq ($(filter-out -O0,$(lastword $(filter -O%,$(CFLAGS)))),)
ifeq ($(findstring _FORTIFY_SOURCE,$(CPPFLAGS) $(CFLAGS)),)
HARDEN_CFLAGS += $(if $(call if_accepted,-O2 $(call fortify,3)),$(call fortify,3),$(call fortify,2))
endif
endif
endif
HARDEN_LDFLAGS ?= -pie -Wl,-z,relro,-z,now,-z,noexecstack
