// SPDX-License-Identifier: GPL-2.0 OR MIT
/* DCB rules of ice. */
#include "labnic.h"

/* Positive APP statuses. A change that reaches the hardware gives 0. */
#define SET_WITHOUT_RESET	1
#define DELETED_WITHOUT_RESET	2

/* The driver reports one table as transmit, receive and recommended. */
static void mirror_ets(struct ieee_ets *ets)
{
	memcpy(ets->tc_rx_bw, ets->tc_tx_bw, PRIOS);
	memcpy(ets->tc_reco_bw, ets->tc_tx_bw, PRIOS);
	memcpy(ets->tc_reco_tsa, ets->tc_tsa, PRIOS);
	memcpy(ets->reco_prio_tc, ets->prio_tc, PRIOS);
}

static void defaults(struct nic *n)
{
	struct settings *s = &n->set;

	s->pfc = (struct ieee_pfc){ .pfc_cap = PRIOS };
	s->ets = (struct ieee_ets){
		.willing = 1,
		.ets_cap = PRIOS,
		.tc_tx_bw = { 100 },
		.tc_tsa = { IEEE_8021QAZ_TSA_ETS },
	};
	mirror_ets(&s->ets);
	s->dscp_mode = false;
	s->unapplied_dscps = 0;
}

static bool writable(const struct nic *n)
{
	return !(n->dcbx & DCB_CAP_DCBX_LLD_MANAGED) && (n->dcbx & DCB_CAP_DCBX_VER_IEEE) &&
	       !netif_is_bond_slave(n->ndev);
}

/* Gives class 0 everything when it is alone or no class has a share. */
static int settle_shares(struct ieee_ets *ets)
{
	unsigned int used = 0, total = 0;
	int i;

	for (i = 0; i < PRIOS; i++) {
		if (ets->prio_tc[i] >= PRIOS)
			return -EINVAL;
		used |= BIT(ets->prio_tc[i]);
	}
	if (!is_power_of_2(used + 1))
		return -EINVAL;
	for (i = 0; i < fls(used); i++)
		total += ets->tc_tx_bw[i];
	if (used == BIT(0) || !total)
		ets->tc_tx_bw[0] = 100;
	else if (total != 100)
		return -EINVAL;
	return 0;
}

static int set_ets(struct nic *n, const struct ieee_ets *in)
{
	struct ieee_ets *now = &n->set.ets, next = *in;

	next.ets_cap = now->ets_cap;
	memcpy(next.tc_rx_bw, now->tc_rx_bw, PRIOS);
	if (n->set.dscp_mode) {
		memcpy(next.prio_tc, now->prio_tc, PRIOS);
		memcpy(next.reco_prio_tc, now->reco_prio_tc, PRIOS);
	}
	if (!memchr_inv(next.tc_reco_bw, 0, PRIOS))
		next.tc_reco_bw[0] = 100;
	if (!writable(n) || settle_shares(&next))
		return -EINVAL;
	/* A different recommendation counts as a change, though it is not kept. */
	if (!memcmp(&next, now, sizeof(next)))
		return 0;
	*now = next;
	mirror_ets(now);
	link_flap(n);
	return 0;
}

static int set_pfc(struct nic *n, const struct ieee_pfc *in)
{
	struct ieee_pfc *now = &n->set.pfc;
	u8 cap = in->pfc_cap ?: PRIOS;

	if (!writable(n))
		return -EINVAL;
	if (in->pfc_en == now->pfc_en && cap == now->pfc_cap)
		return 0;
	now->pfc_en = in->pfc_en;
	now->pfc_cap = cap;
	link_flap(n);
	return 0;
}

static void enter_dscp_mode(struct settings *s)
{
	int i;

	s->dscp_mode = true;
	s->pfc.pfc_cap = PRIOS;
	s->ets.willing = 0;
	for (i = 0; i < PRIOS; i++) {
		s->ets.prio_tc[i] = i;
		s->ets.tc_tsa[i] = IEEE_8021QAZ_TSA_ETS;
		s->ets.tc_tx_bw[i] = i ? 0 : 100;
	}
	mirror_ets(&s->ets);
}

static int list_dscp(struct nic *n, const struct dcb_app *app)
{
	int mapped;

	if (!writable(n) || app->selector != IEEE_8021QAZ_APP_SEL_DSCP ||
	    app->protocol >= DSCPS || app->priority >= PRIOS)
		return -EINVAL;
	mapped = dscp_priority(n, app->protocol);
	if (mapped >= 0 && mapped != app->priority)
		return -EINVAL;
	return app_add(n, app);
}

static int set_app(struct nic *n, const struct dcb_app *app)
{
	int err = list_dscp(n, app);

	if (err)
		return err;
	if (!n->set.dscp_mode)
		enter_dscp_mode(&n->set);
	n->set.unapplied_dscps = 0;
	link_flap(n);
	return 0;
}

static int set_app_failing(struct nic *n, const struct dcb_app *app, int firmware_err)
{
	int err = list_dscp(n, app);

	if (err)
		return err;
	n->set.unapplied_dscps |= BIT_ULL(app->protocol);
	/* Only the switch to DSCP mode passes its error on. */
	return n->set.dscp_mode ? SET_WITHOUT_RESET : firmware_err;
}

static int del_app(struct nic *n, const struct dcb_app *app)
{
	struct settings *s = &n->set;
	int err = writable(n) ? app_del(n, app) : -EINVAL;

	if (err)
		return err;
	if (s->dscp_mode && list_empty(&n->apps)) {
		defaults(n);
	} else if (s->unapplied_dscps & BIT_ULL(app->protocol)) {
		s->unapplied_dscps &= ~BIT_ULL(app->protocol);
		return DELETED_WITHOUT_RESET;
	}
	link_flap(n);
	return 0;
}

static bool set_dcbx(struct nic *n, u8 mode)
{
	u8 both = DCB_CAP_DCBX_VER_CEE | DCB_CAP_DCBX_VER_IEEE;

	if (((n->dcbx | mode) & DCB_CAP_DCBX_LLD_MANAGED) || !(mode & DCB_CAP_DCBX_HOST) ||
	    (mode & both) == both || mode == n->dcbx)
		return false;
	n->dcbx = mode;
	return true;
}

const struct dcb_rules ice_rules = {
	.host_mode = DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_IEEE,
	.firmware_mode = DCB_CAP_DCBX_LLD_MANAGED | DCB_CAP_DCBX_VER_IEEE,
	.persistent_mode = true,
	.defaults = defaults,
	.set_pfc = set_pfc,
	.set_ets = set_ets,
	.set_app = set_app,
	.set_app_failing = set_app_failing,
	.del_app = del_app,
	.set_dcbx = set_dcbx,
};
