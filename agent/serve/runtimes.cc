#include "agent/serve/runtimes.h"

#include <csignal>

namespace roced {

void InlineRuntime::submit(Lane /*lane*/, std::function<void()> work, std::function<void()> done) {
  loop_.post([work = std::move(work), done = std::move(done)] {
    work();
    done();
  });
}

ThreadedRuntime::~ThreadedRuntime() {
  shut_down(0s);
  for (Queue& queue : queues_) {
    for (std::thread& thread : queue.threads) thread.join();
  }
}

void ThreadedRuntime::add_thread(Queue& queue) {
  queue.threads.emplace_back([this, &queue] {
    // Signals are the loop's. One delivered here could wait behind a hung driver.
    sigset_t signals;
    sigemptyset(&signals);
    for (const int number : {SIGHUP, SIGINT, SIGTERM}) sigaddset(&signals, number);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    serve(queue);
  });
}

void ThreadedRuntime::serve(Queue& queue) {
  std::unique_lock lock(mutex_);
  for (;;) {
    queue.filled.wait(lock, [&] { return closing_ || !queue.jobs.empty(); });
    if (closing_) return;
    Job job = std::move(queue.jobs.front());
    queue.jobs.pop_front();
    ++busy_;
    lock.unlock();
    job.work();
    job.work = nullptr;
    loop().post(std::move(job.done));
    lock.lock();
    --busy_;
    went_idle_.notify_all();
  }
}

void ThreadedRuntime::submit(Lane lane, std::function<void()> work, std::function<void()> done) {
  Queue& queue = queues_.at(static_cast<std::size_t>(lane));
  if (queue.threads.empty()) add_thread(queue);
  {
    const std::scoped_lock lock(mutex_);
    queue.jobs.push_back({std::move(work), std::move(done), now()});
  }
  queue.filled.notify_one();
  if (lane == Lane::device && !rescue_armed_) watch_device_lane();
}

void ThreadedRuntime::watch_device_lane() {
  static constexpr Duration kLongestWait = 100ms;
  rescue_armed_ = true;
  rescue_alarm_(now() + kLongestWait, [this] {
    rescue_armed_ = false;
    Queue& queue = queues_.at(static_cast<std::size_t>(Lane::device));
    const std::scoped_lock lock(mutex_);
    if (queue.jobs.empty()) return;
    if (now() - queue.jobs.front().queued >= kLongestWait && queue.threads.size() < kMostDeviceThreads)
      add_thread(queue);
    watch_device_lane();
  });
}

bool ThreadedRuntime::shut_down(Duration patience) {
  std::unique_lock lock(mutex_);
  closing_ = true;
  for (Queue& queue : queues_) queue.filled.notify_all();
  return went_idle_.wait_for(lock, patience, [this] { return busy_ == 0; });
}

}  // namespace roced
