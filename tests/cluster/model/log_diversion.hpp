// Several nodes share one process and its logger. While a diversion exists, log lines go to it.
#pragma once

#include <functional>
#include <string_view>

#include <spdlog/details/null_mutex.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/spdlog.h>

namespace haricot::test {

class LogDiversion {
 public:
  using Take = std::function<void(std::string_view)>;

  explicit LogDiversion(Take take) { sink().take = std::move(take); }
  ~LogDiversion() { sink().take = nullptr; }

 private:
  struct Sink final : spdlog::sinks::base_sink<spdlog::details::null_mutex> {
    void sink_it_(const spdlog::details::log_msg& line) override {
      if (take) {
        take({line.payload.data(), line.payload.size()});
      }
    }
    void flush_() override {}

    Take take;
  };

  static Sink& sink() {
    static const auto sink = [] {
      auto made = std::make_shared<Sink>();
      spdlog::set_default_logger(std::make_shared<spdlog::logger>("", made));
      return made;
    }();
    return *sink;
  }
};

}  // namespace haricot::test
