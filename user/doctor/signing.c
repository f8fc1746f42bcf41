// SPDX-License-Identifier: GPL-2.0
/* Whether this kernel wants a signature, and whether it will take the module's. */
#include <string.h>
#include <unistd.h>

#include "doctor/checks.h"

#define EFI		"/sys/firmware/efi"
#define SHIM_GUID	"605dab50-e046-4300-abb6-3dd810dd8b23"
#define SECURE_BOOT	EFI "/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define UBUNTU_KEY	"/var/lib/shim-signed/mok/MOK.der"
#define MOK_REQUESTS	EFI "/efivars/MokNew-" SHIM_GUID

static const char *const firmware_lists[] = {
	EFI "/mok-variables/MokListRT",
	EFI "/efivars/MokListRT-" SHIM_GUID,
	EFI "/efivars/db-d719b2cb-3d3a-4596-a3bc-dad00e67656f",
};

/* Returns what makes the kernel insist on a signature, or NULL. */
static const char *enforcer(struct host *host)
{
	struct cursor secure_boot;

	if (host->lockdown && strcmp(host->lockdown, "none"))
		return "lockdown";
	if (!strcmp(host_text(host, "/sys/module/module/parameters/sig_enforce"), "Y"))
		return "module.sig_enforce";
	if (host->lockdown)
		return NULL;
	/* A variable's value comes after four bytes of attributes. */
	secure_boot = host_read(host, SECURE_BOOT);
	return secure_boot.left == 5 && secure_boot.at[4] ? "Secure Boot" : NULL;
}

static bool in_firmware(struct host *host, const struct signer *signer,
			bool (*listed)(const struct signer *, struct cursor))
{
	for (size_t i = 0; i < ARRAY_SIZE(firmware_lists); i++)
		if (listed(signer, host_read(host, firmware_lists[i])))
			return true;
	return false;
}

static void fix_confirm(struct findings *out)
{
	finding_fix(out, "reboot; at the console choose \"Enroll MOK\" and give the password");
}

static void fix_enrol(struct host *host, struct findings *out, const char *certificate)
{
	if (!host_has(EFI)) {
		finding_fix(out,
			    "without UEFI, boot a kernel with %s in CONFIG_SYSTEM_TRUSTED_KEYS",
			    certificate);
		return;
	}
	if (!host_has("/usr/bin/mokutil"))
		finding_fix(out, "%s", host_install(host, "mokutil"));
	finding_fix(out, "mokutil --import %s  (it asks for a one-time password)", certificate);
	fix_confirm(out);
}

static void fix_sign(struct host *host, struct findings *out)
{
	const char *release = host->uts.release;

	finding_fix(out, "have DKMS build and sign it: dkms build --force lockmod/%s -k %s",
		    LOCKMOD_VERSION, release);
	finding_fix(out, "dkms install --force lockmod/%s -k %s", LOCKMOD_VERSION, release);
	finding_fix(out, "run \"lockmod-read doctor\" to see whether that key is enrolled");
}

static void check_key(struct host *host, struct findings *out, const struct signer *signer)
{
	const char *name = !signer->name.left ? "a key with no name" :
		arena_printf(&host->arena, "%.*s", (int)signer->name.left, signer->name.at);
	const char *certificate = host_dkms_setting(host, "mok_certificate",
		host_has(UBUNTU_KEY) ? UBUNTU_KEY : "/var/lib/dkms/mok.pub");
	enum grade bad = grade_unloadable(host);
	/* The kernel shows root the names of its keys, but not their serial numbers. */
	bool named = strstr(host_text(host, "/proc/keys"),
			    arena_printf(&host->arena, " %s: ", name));
	bool hidden = geteuid() || !signer->name.left;

	if (in_firmware(host, signer, signer_listed)) {
		if (named || hidden) {
			finding_add(out, GRADE_OK, "signature", "by \"%s\", which is enrolled",
				    name);
			return;
		}
		finding_add(out, bad, "signature",
			    "by \"%s\", which is enrolled, but the kernel did not take it", name);
		finding_fix(out, "mokutil --trust-mok, then reboot with Secure Boot on");
	} else if (signer_listed(signer, host_read(host, MOK_REQUESTS))) {
		finding_add(out, bad, "signature", "by \"%s\", whose enrolment awaits a reboot",
			    name);
		fix_confirm(out);
	} else if (named && !in_firmware(host, signer, signer_issuer_listed)) {
		/* Every DKMS key has the same name, so one from the firmware proves nothing. */
		finding_add(out, GRADE_OK, "signature",
			    "by \"%s\", and the kernel has a key of that name", name);
	} else if (hidden) {
		finding_add(out, GRADE_NOTE, "signature",
			    "by \"%s\"; whether the kernel trusts it is not visible", name);
		if (geteuid())
			finding_fix(out, "run this as root");
	} else {
		finding_add(out, bad, "signature", "by \"%s\", which is not enrolled%s", name,
			    named ? " (another key of that name is)" : "");
		if (!signer_listed(signer, host_read(host, certificate)))
			certificate = "SIGNERS-CERTIFICATE.der";
		fix_enrol(host, out, certificate);
	}
}

void check_signature(struct host *host, struct findings *out)
{
	const char *required_by = enforcer(host);
	struct signer signer;

	if (!required_by) {
		finding_add(out, GRADE_OK, "signature", "not required by this kernel");
	} else if (!host->image.at) {
		finding_add(out, GRADE_NOTE, "signature",
			    "required by %s; there is no readable module to check", required_by);
	} else if (!image_is_signed(host->image)) {
		finding_add(out, grade_unloadable(host), "signature",
			    "the module is unsigned, and %s requires a signature", required_by);
		fix_sign(host, out);
	} else if (!signer_of_image(host->image, &signer)) {
		finding_add(out, GRADE_WARN, "signature",
			    "required by %s; the module's does not name its certificate",
			    required_by);
		fix_sign(host, out);
	} else {
		check_key(host, out, &signer);
	}
}
