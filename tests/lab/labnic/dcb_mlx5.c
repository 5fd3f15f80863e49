// SPDX-License-Identifier: GPL-2.0 OR MIT
/* DCB rules of mlx5, inbox and OFED. */
#include "labnic.h"

#define CELL_BYTES	128
#define LINK_GBPS	100
/* In kbit/s. A limit is 8 bits of either step. */
#define FINE_STEP	100000ULL
#define COARSE_STEP	1000000ULL

/* Stores the shares as they will read back. */
static void store_shares(struct nic *n, const u8 *shares)
{
	struct ieee_ets *ets = &n->set.ets;
	int idle = 0, last_idle = 0, i;
	bool monopoly = false;

	for (i = 0; i < PRIOS; i++) {
		if (ets->tc_tsa[i] != IEEE_8021QAZ_TSA_ETS) {
			ets->tc_tx_bw[i] = nic_is(n, OFED) ? 100 : 0;
			continue;
		}
		ets->tc_tx_bw[i] = shares[i];
		monopoly |= shares[i] == 100;
		if (!shares[i]) {
			idle++;
			last_idle = i;
		}
	}
	if (!nic_is(n, OFED) || !monopoly || !idle)
		return;
	/* OFED shows how the classes without a share split their own group. */
	for (i = 0; i < PRIOS; i++)
		if (!ets->tc_tx_bw[i])
			ets->tc_tx_bw[i] = 100 / idle + (i == last_idle ? 100 % idle : 0);
}

static void defaults(struct nic *n)
{
	static const u8 prio_tc[PRIOS] = { 1, 0, 2, 3, 4, 5, 6, 7 };
	struct settings *s = &n->set;

	s->pfc.pfc_cap = PRIOS;
	s->pfc.delay = 7;
	memcpy(s->ets.prio_tc, prio_tc, PRIOS);
	memset(s->ets.tc_tsa, IEEE_8021QAZ_TSA_VENDOR, PRIOS);
	store_shares(n, s->ets.tc_tx_bw);
	s->buffer.buffer_size[0] = 262016;
	s->buffer.buffer_size[1] = 262016;
	s->buffer.total_size = BUFFER_BYTES;
	s->rx_pause = true;
	s->tx_pause = true;
	s->stall_ms = 8000;
}

static int set_ets(struct nic *n, const struct ieee_ets *ets)
{
	if (memchr(ets->tc_tsa, IEEE_8021QAZ_TSA_CB_SHAPER, PRIOS))
		return -EOPNOTSUPP;
	if (ets_check_total(ets))
		return -EINVAL;
	memcpy(n->set.ets.prio_tc, ets->prio_tc, PRIOS);
	memcpy(n->set.ets.tc_tsa, ets->tc_tsa, PRIOS);
	store_shares(n, ets->tc_tx_bw);
	return 0;
}

static int set_maxrate(struct nic *n, const struct ieee_maxrate *maxrate)
{
	u64 fine_limit = nic_is(n, OFED) ? 26 * COARSE_STEP - 1 : U8_MAX * FINE_STEP;
	struct ieee_maxrate rounded = {};
	int i;

	for (i = 0; i < PRIOS; i++) {
		u64 rate = maxrate->tc_maxrate[i];

		if (!rate)
			continue;
		if (rate > U8_MAX * COARSE_STEP && !nic_is(n, OFED))
			return -EINVAL;
		/* The casts are OFED's overflow. */
		if (rate <= fine_limit)
			rounded.tc_maxrate[i] = ((u8)(rate / FINE_STEP) ?: 1) * FINE_STEP;
		else
			rounded.tc_maxrate[i] = (u8)(rate / COARSE_STEP) * COARSE_STEP;
	}
	n->set.maxrate = rounded;
	return 0;
}

static u32 smallest_lossless(const struct nic *n, const u8 *prio2buffer, const u32 *sizes)
{
	u32 smallest = U32_MAX;
	int i;

	for (i = 0; i < PRIOS; i++)
		if (n->set.pfc.pfc_en & BIT(i))
			smallest = min(smallest, sizes[prio2buffer[i]]);
	return smallest;
}

static int check_headroom(const struct nic *n, const u8 *prio2buffer, const u32 *sizes)
{
	u32 xoff = (301 + n->set.pfc.delay * 216 / 100) * LINK_GBPS + n->ndev->mtu * 272 / 100;
	u32 needed = xoff + max(n->ndev->max_mtu, 9216U) + CELL_BYTES;

	return smallest_lossless(n, prio2buffer, sizes) < needed ? -ENOMEM : 0;
}

static int set_pfc(struct nic *n, const struct ieee_pfc *pfc)
{
	struct settings *s = &n->set;
	u16 old_metres = s->pfc.delay;
	int err = 0;

	if (pfc->pfc_en != s->pfc.pfc_en) {
		s->pfc.pfc_en = pfc->pfc_en;
		s->rx_pause = false;
		s->tx_pause = false;
		link_flap(n);
	}
	if (pfc->delay >= 1 && pfc->delay <= 999)
		s->pfc.delay = pfc->delay;
	if (s->host_buffers)
		err = check_headroom(n, s->buffer.prio2buffer, s->buffer.buffer_size);
	/* The new mask stays. */
	if (err)
		s->pfc.delay = old_metres;
	return err;
}

static int set_buffer(struct nic *n, const struct dcbnl_buffer *in)
{
	struct dcbnl_buffer *now = &n->set.buffer;
	bool remapped = memcmp(in->prio2buffer, now->prio2buffer, PRIOS);
	u64 total = 0;
	int i;

	if (!remapped && !memcmp(in->buffer_size, now->buffer_size, sizeof(now->buffer_size)))
		return 0;
	/* The driver tests a new map against the old sizes first. */
	if (remapped && check_headroom(n, in->prio2buffer, now->buffer_size))
		return -ENOMEM;
	for (i = 0; i < DCBX_MAX_BUFFERS; i++)
		total += in->buffer_size[i];
	if (total > BUFFER_BYTES || !smallest_lossless(n, in->prio2buffer, in->buffer_size))
		return -EINVAL;
	if (check_headroom(n, in->prio2buffer, in->buffer_size))
		return -ENOMEM;

	memcpy(now->prio2buffer, in->prio2buffer, PRIOS);
	for (i = 0; i < DCBX_MAX_BUFFERS; i++)
		now->buffer_size[i] = round_down(in->buffer_size[i], CELL_BYTES);
	n->set.host_buffers = true;
	return 0;
}

static bool is_dscp(const struct dcb_app *app)
{
	return app->selector == IEEE_8021QAZ_APP_SEL_DSCP && app->protocol < DSCPS;
}

static int set_app(struct nic *n, const struct dcb_app *app)
{
	struct dcb_app old = *app;

	if (!is_dscp(app) || app->priority >= PRIOS)
		return -EINVAL;
	old.priority = dscp_priority(n, app->protocol);
	app_del(n, &old);
	return app_add(n, app);
}

static int del_app(struct nic *n, const struct dcb_app *app)
{
	return is_dscp(app) ? app_del(n, app) : -EINVAL;
}

static bool set_dcbx(struct nic *n, u8 mode)
{
	if (!mode) {
		n->dcbx &= ~DCB_CAP_DCBX_HOST;
		return true;
	}
	if ((mode & DCB_CAP_DCBX_LLD_MANAGED) || !(mode & DCB_CAP_DCBX_HOST))
		return false;
	n->dcbx = mode;
	return true;
}

const struct dcb_rules mlx5_rules = {
	.host_mode = DCB_CAP_DCBX_HOST | DCB_CAP_DCBX_VER_CEE | DCB_CAP_DCBX_VER_IEEE,
	.firmware_mode = DCB_CAP_DCBX_VER_CEE | DCB_CAP_DCBX_VER_IEEE,
	.defaults = defaults,
	.set_pfc = set_pfc,
	.set_ets = set_ets,
	.set_maxrate = set_maxrate,
	.set_buffer = set_buffer,
	.set_app = set_app,
	.del_app = del_app,
	.set_dcbx = set_dcbx,
};
