// Gives the dashboard the table of tube settings, so that its scripts need name none of them.
#pragma once

#include "server/http/assets.hpp"

namespace haricot::server::http {

/// The JavaScript module `settings.js`. dashboard/settings.d.ts declares what it exports.
const Asset& settings_script();

}  // namespace haricot::server::http
