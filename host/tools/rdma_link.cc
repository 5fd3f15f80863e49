#include "host/tools/rdma_link.h"

#include <poll.h>

#include <algorithm>
#include <array>

#include "roced/result.h"
#include "roced/text.h"

namespace roced {
namespace {

ibv_sge piece_of(const ibv_mr& region, const void* start, std::size_t size) {
  return {reinterpret_cast<std::uintptr_t>(start), static_cast<std::uint32_t>(size), region.lkey};
}

std::string describe_failure(ibv_wc_status status) {
  if (status == IBV_WC_WR_FLUSH_ERR) return "the peer ended the connection";
  return std::string(status == IBV_WC_RETRY_EXC_ERR ? "the peer stopped answering: "
                                                    : "a transfer failed: ") +
         ibv_wc_status_str(status);
}

}  // namespace

void RdmaLink::post_receive(std::size_t connection) {
  ibv_sge piece = connection == 0 ? piece_of(*mailbox_region_, mailbox_.data(), kMailSize)
                                  : piece_of(*scratch_region_, inbox().data(), inbox().size());
  ibv_recv_wr work{.wr_id = connection, .sg_list = &piece, .num_sge = 1};
  ibv_recv_wr* refused = nullptr;
  if (const int error = ibv_post_recv(connections_[connection]->qp, &work, &refused); error != 0)
    throw RdmaFailure(system_error(error, "post a receive").message);
}

void RdmaLink::post_work(std::size_t connection, ibv_send_wr work, ibv_sge piece) {
  if (outstanding_.at(connection) >= kQueueDepth)
    spin_until([&] { return outstanding_[connection] < kQueueDepth; });
  work.wr_id = connection;
  work.sg_list = &piece;
  work.num_sge = 1;
  if (work.opcode != IBV_WR_RDMA_READ && piece.length <= inline_size_) work.send_flags = IBV_SEND_INLINE;
  ibv_send_wr* refused = nullptr;
  if (const int error = ibv_post_send(connections_[connection]->qp, &work, &refused); error != 0)
    throw RdmaFailure(system_error(error, "post a transfer").message);
  ++outstanding_[connection];
}

void RdmaLink::post(RdmaOperation operation, std::size_t queue_pair, std::size_t size) {
  ibv_send_wr work{.opcode = std::array{IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ, IBV_WR_SEND}.at(
                       static_cast<std::size_t>(operation))};
  work.wr.rdma = {peer_inbox_, peer_key_};
  post_work(queue_pair + 1, work,
            piece_of(*scratch_region_, (operation == RdmaOperation::read ? inbox() : outbox()).data(),
                     std::min(size, message_size())));
}

void RdmaLink::tell(const std::string& message) {
  if (message.size() > kMailSize) throw RdmaFailure("a control message is too long");
  spin_until([this] { return outstanding_.front() == 0; });
  message.copy(mailbox_.data() + kMailSize, kMailSize);
  post_work(0, {.opcode = IBV_WR_SEND},
            piece_of(*mailbox_region_, mailbox_.data() + kMailSize, message.size()));
}

std::optional<std::string> RdmaLink::take_message() {
  if (messages_.empty()) return std::nullopt;
  std::string message = std::move(messages_.front());
  messages_.pop_front();
  return message;
}

bool RdmaLink::drained() const {
  return std::ranges::all_of(outstanding_, [](int count) { return count == 0; });
}

bool RdmaLink::poll() {
  constexpr std::size_t kMostUnreadMessages = 8;
  std::array<ibv_wc, 16> batch;
  const int count = ibv_poll_cq(completions_.get(), batch.size(), batch.data());
  if (count < 0 || messages_.size() > kMostUnreadMessages) throw RdmaFailure("the completion queue failed");
  for (const ibv_wc& done : std::span(batch).first(static_cast<std::size_t>(count))) {
    if (done.status != IBV_WC_SUCCESS) throw RdmaFailure(describe_failure(done.status));
    if (done.opcode != IBV_WC_RECV) {
      --outstanding_.at(done.wr_id);
      continue;
    }
    if (done.wr_id == 0) {
      messages_.emplace_back(mailbox_.data(), done.byte_len);
    } else {
      ++received_;
      received_size_ = done.byte_len;
    }
    post_receive(done.wr_id);
  }
  return count > 0;
}

void RdmaLink::spin_until(const std::function<bool()>& condition, bool relaxed) {
  // Looking at the clock and the connection costs more than a poll, so it is done now and then.
  constexpr unsigned kPollsPerLook = 4096;
  std::optional<Instant> quiet_since;
  for (unsigned polls = 1; !condition(); ++polls) {
    if (poll()) {
      quiet_since.reset();
      continue;
    }
    if (!relaxed && polls % kPollsPerLook != 0) continue;
    pollfd readable{.fd = events_->fd, .events = POLLIN};
    if (::poll(&readable, 1, relaxed ? 20 : 0) > 0 && !poll())
      throw RdmaFailure("the peer ended the connection");
    const Instant now = std::chrono::steady_clock::now();
    if (!quiet_since) quiet_since = now;
    if (now - *quiet_since > options_.patience)
      throw RdmaFailure("the peer stopped answering: nothing for " + format_duration(options_.patience));
  }
}

}  // namespace roced
