#include "server/config/flags.hpp"

#include <set>

#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include "packaging/help_formatter.hpp"
#include "protocol/words.hpp"
#include "server/config/cluster_flags.hpp"
#include "server/config/flag_values.hpp"

namespace haricot::server {
namespace {

using Text = const std::string&;

constexpr const char* examples =
    R"(A SIZE is in bytes or has K, M, G or T. A TIME has ms, s, m, h or d;
without one it is seconds, but for -f milliseconds.

A long flag can also be a variable, such as HARICOTD_MAX_MEMORY=2G; a list has an entry a line.
The command line wins over a variable, and a variable over the file.

Examples:
  haricotd -l 127.0.0.1                       In memory, for this machine only
  haricotd -b /var/lib/haricot                Keep jobs on disk, synced within 50 ms
  haricotd -b /var/lib/haricot -f 0           Sync before each acknowledgement
  haricotd -b /var/lib/haricot --max-disk 50G Take a backlog that is larger than memory
  haricotd --listen 127.0.0.1:11300 --listen unix:/run/haricot.sock
  haricotd --allow 10.0.0.0/8 --max-memory 2G
  haricotd --history 1d                       Keep finished jobs for a day
  haricotd --tube 'emails max-attempts=5 backoff=steps:10s,1m,5m'
  haricotd --etcd q1,q2,q3                    Be a node of a cluster
  haricotd --config /etc/haricot/haricot.toml --check-config
  haricotd --check /var/lib/haricot           Report on a binlog without changing it)";

/// Each flag takes effect as it is met, so the last one wins, also between -f and -F.
CLI::Option* add(CLI::App& app, const char* names, const char* value, Text help,
                 const std::function<void(Text)>& store) {
  return app.add_option_function<std::string>(names, store, help)
      ->type_name(value)
      ->trigger_on_parse();
}

CLI::Option* add_switch(CLI::App& app, const char* names, const char* help, bool& value) {
  return app.add_flag_callback(names, [&] { value = true; }, help);
}

void declare_listening(CLI::App& app, Options& options) {
  app.option_defaults()->group("Listening");
  add(app, "-l,--address", "ADDR", "Listen on this address, host name or unix:PATH [0.0.0.0]",
      [&](Text text) { options.address = text; });
  add(app, "-p,--port", "PORT", "Listen on this port, or that of this service [11300]",
      [&](Text text) { options.port = port_number(text); });
  add(app, "--listen", "WHERE",
      "In place of -l and -p: HOST:PORT, tls:HOST:PORT or unix:PATH; repeatable",
      [&](Text text) {
        options.listen.push_back(listen_address("--listen", text, Service::queue));
      })
      ->take_all();
  add(app, "--socket-mode", "OCTAL", "Permissions of Unix sockets, such as 660", [&](Text text) {
    const std::string digits = text.starts_with("0o") ? text.substr(2) : text;
    unsigned mode = 0;
    const auto read = std::from_chars(digits.data(), digits.data() + digits.size(), mode, 8);
    if (read.ec != std::errc() || *read.ptr != '\0' || mode > 0777) {
      refuse_value("--socket-mode", text, "an octal mode from 000 to 777");
    }
    options.socket_mode = mode;
  });
  add(app, "--allow", "CIDR", "Let in only this network; repeatable", [&](Text text) {
    const auto network = Network::parse(text);
    if (!network) {
      refuse_value("--allow", text, "an IP address or a network, such as 10.0.0.0/8 or fd00::/8");
    }
    options.allow.push_back(*network);
  })->take_all();
  add(app, "--keepalive", "TIME", "Probe a silent client after this many seconds [30]",
      [&](Text text) { options.keepalive = keepalive_time(text); });
  add(app, "--tls-cert", "FILE", "The certificate chain of tls: listeners, in PEM",
      [&](Text text) { options.tls.cert = text; });
  add(app, "--tls-key", "FILE", "Its private key", [&](Text text) { options.tls.key = text; });
  add(app, "--tls-client-ca", "FILE", "Require client certificates from these authorities",
      [&](Text text) { options.tls.client_ca = text; });
  add(app, "-u,--user", "USER", "Become this user once listening",
      [&](Text text) { options.user = text; });
}

void declare_http(CLI::App& app, Options& options) {
  app.option_defaults()->group("HTTP");
  add(app, "--http", "[tls:]HOST:PORT", "Serve the dashboard, the API and metrics here",
      [&](Text text) { options.http = listen_address("--http", text, Service::http); });
  HttpAccess& access = options.http_access;
  add(app, "--http-token-file", "FILE", "Require the bearer token in this file",
      [&](Text text) { access.token_file = text; });
  add(app, "--http-host", "NAME", "Also answer to this host name; repeatable", [&](Text text) {
    const auto fits = [](char c) {
      return protocol::is_letter(c) || protocol::is_digit(c) || c == '-' || c == '.' || c == '_';
    };
    if (text.empty() || !std::all_of(text.begin(), text.end(), fits)) {
      refuse_value("--http-host", text, "a host name, without a scheme or a port");
    }
    access.hosts.push_back(text);
  })->take_all();
  add_switch(app, "--http-read-only", "Refuse every change over HTTP", access.read_only);
}

void declare_storage(CLI::App& app, Options& options) {
  app.option_defaults()->group("Storage");
  add(app, "-b,--binlog", "DIR", "Keep jobs in this folder; a beanstalkd binlog there is imported",
      [&](Text text) { options.binlog = text; });
  add(app, "-f,--sync-interval", "TIME", "Sync within this; with 0, before each reply [50ms]",
      [&](Text text) {
        options.sync_interval = time_in_millis("--sync-interval", text);
        options.given.erase("no-sync");
      });
  const auto never_sync = [&] {
    options.sync_interval.reset();
    options.given.erase("sync-interval");
  };
  app.add_flag_callback("-F,--no-sync", never_sync, "Sync only finished binlog segments")
      ->trigger_on_parse();
  add(app, "-s,--segment-size", "SIZE", "Size of a binlog segment, rounded up to 4K [10M]",
      [&](Text text) {
        constexpr std::uint64_t unit = segment_size_unit;
        const auto size = std::max(size_up_to_gibibyte("--segment-size", text, options), unit);
        options.segment_size = static_cast<std::uint32_t>((size + unit - 1) / unit * unit);
      });
  add(app, "--max-disk", "SIZE", "Let the binlog grow to this, with bodies that memory cannot hold",
      [&](Text text) { options.max_disk = mebibyte_or_more("--max-disk", text); });
  add(app, "--history", "TIME", "Keep finished jobs this long; a tube's history= wins [0]",
      [&](Text text) { options.history = history_time(text); });
  add(app, "--max-history", "SIZE", "Drop the oldest finished jobs past this much [64M]",
      [&](Text text) { options.max_history = mebibyte_or_more("--max-history", text); });
}

void declare_limits(CLI::App& app, Options& options) {
  app.option_defaults()->group("Limits");
  Limits& limits = options.limits;
  add(app, "-z,--max-job-size", "SIZE", "Largest body of a new job, up to 1G [65535]",
      [&](Text text) {
        limits.max_job_size = size_up_to_gibibyte("--max-job-size", text, options);
      });
  add(app, "--max-memory", "SIZE", "Refuse puts past this [3/4 of the cgroup's or the machine's]",
      [&](Text text) { limits.max_memory = mebibyte_or_more("--max-memory", text); });
  add(app, "--max-connections", "N", "Close connections past this many [100000]", [&](Text text) {
    limits.max_connections = whole_number("--max-connections", text, 1, UINT32_MAX);
  });
  add(app, "--max-tubes", "N", "Refuse new tubes past this many [1000000]",
      [&](Text text) { limits.max_tubes = whole_number("--max-tubes", text, 1, INT32_MAX); });
  add(app, "--tube", "'NAME OPTION...'",
      fmt::format("Set a tube's {}; repeatable", protocol::list_setting_names()),
      [&](Text text) { options.tubes.push_back(tube_option(text)); })
      ->take_all();
}

void declare_cluster(CLI::App& app, Options& options) {
  app.option_defaults()->group("Cluster");
  ClusterOptions& cluster = options.cluster;
  add(app, "--etcd", "URL,...", "Be a node of a cluster, with its jobs in this etcd; repeatable",
      [&](Text text) { add_etcd_urls(text, cluster.etcd); })
      ->take_all();
  add(app, "--cluster", "NAME", "Which of the queues in that etcd [haricot]",
      [&](Text text) { cluster.name = cluster_name(text); });
  add(app, "--node", "NAME", "This node's name [the host's]",
      [&](Text text) { cluster.node = node_name(text); });
  add(app, "--peer", "[tls:]HOST:PORT", "Listen for the other nodes here [0.0.0.0:11390]",
      [&](Text text) { cluster.peer = peer_address(text); });
  add(app, "--peer-advertise", "HOST:PORT", "Have the other nodes dial this instead, as behind NAT",
      [&](Text text) { cluster.peer_advertise = advertised_peer_address(text); });
  add(app, "--peer-ca", "FILE", "Trust these authorities for other nodes [the system's]",
      [&](Text text) { cluster.peer_ca = text; });
  add(app, "--cluster-timeout", "TIME", "Close a client that has waited so long for a leader [10s]",
      [&](Text text) { cluster.timeout = cluster_timeout(text); });
  add(app, "--cluster-max-bytes", "SIZE", "Refuse puts past this much in etcd [512M]",
      [&](Text text) {
        options.limits.cluster_max_bytes = mebibyte_or_more("--cluster-max-bytes", text);
      });
  EtcdAccess& access = cluster.etcd_access;
  add(app, "--etcd-ca", "FILE", "Trust these authorities for etcd [the system's]",
      [&](Text text) { access.ca = text; });
  add(app, "--etcd-cert", "FILE", "Show etcd this client certificate, in PEM",
      [&](Text text) { access.cert = text; });
  add(app, "--etcd-key", "FILE", "Its private key", [&](Text text) { access.key = text; });
  add(app, "--etcd-user", "NAME", "Log in to etcd as this user",
      [&](Text text) { access.user = text; });
  add(app, "--etcd-password-file", "FILE", "With the password in this file",
      [&](Text text) { access.password_file = text; });
}

void declare_tasks(CLI::App& app, Options& options) {
  app.option_defaults()->group("In place of serving")->configurable(false);
  add_switch(app, "--check-config", "Check the flags and the files they name",
             options.check_config);
  CLI::Option* check =
      add(app, "--check", "DIR", "Report on a binlog; exit with 3 if it is damaged",
          [&](Text text) { options.check = text; });
  app.add_option("--salvage", options.salvage, "Write the intact jobs of a binlog to a new one")
      ->type_name("DIR NEW_DIR")
      ->expected(2)
      ->option_text("DIR NEW_DIR")
      ->excludes(check);
}

void declare_general(CLI::App& app, Options& options) {
  app.set_version_flag("-v,--version", "haricotd " HARICOT_VERSION, "Show the version");
  add(app, "--config", "FILE", "Read long flags from this TOML file; the command line wins",
      [&](Text text) { options.config = text; })
      ->configurable(false);
  add_switch(app, "-V,--verbose", "Also log each connection", options.verbose);
  add(app, "--log-format", "FORMAT", "Log as text, or as json with an object a line [text]",
      [&](Text text) { options.log_format = log_format(text); });
  app.add_flag("-c,-n")->description("Accepted and ignored, as by beanstalkd");
}

}  // namespace

void declare_flags(CLI::App& app, Options& options) {
  app.footer(examples);
  app.formatter(std::make_shared<packaging::HelpFormatter>(28));
  for (const auto declare : {declare_general, declare_listening, declare_storage, declare_limits,
                             declare_http, declare_cluster, declare_tasks}) {
    declare(app, options);
  }
  for (CLI::Option* option : app.get_options()) {
    const std::string key = option->get_single_name();
    if (is_key(*option) && key != "tube") {
      option->each([&options, key](Text value) { options.given[key].push_back(value); });
    }
  }
}

bool is_key(const CLI::Option& flag) {
  return flag.get_configurable() && !flag.get_lnames().empty();
}

Takes what_it_takes(const CLI::Option& flag) {
  if (flag.get_expected_min() == 0) {
    return Takes::nothing;
  }
  if (flag.get_multi_option_policy() == CLI::MultiOptionPolicy::TakeAll) {
    return Takes::list;
  }
  const std::string type = flag.get_type_name();
  if (type == "OCTAL") {
    return Takes::mode;
  }
  return std::set<std::string>{"N", "PORT", "SIZE", "TIME"}.contains(type) ? Takes::number
                                                                           : Takes::text;
}

std::string_view cause_of(const CLI::Error& error, const std::string& key) {
  const std::string flag = fmt::format("--{}: ", key);
  const std::string_view text = error.what();
  return text.substr(text.starts_with(flag) ? flag.size() : 0);
}

}  // namespace haricot::server
