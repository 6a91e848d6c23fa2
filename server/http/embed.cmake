# Writes OUTPUT, a source file that defines `assets()` with the contents of FILES.
set(type.css "text/css; charset=utf-8")
set(type.html "text/html; charset=utf-8")
set(type.js "text/javascript; charset=utf-8")
set(type.svg "image/svg+xml")

foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  cmake_path(GET path EXTENSION LAST_ONLY extension)
  file(SIZE ${path} size)
  file(READ ${path} hex HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(APPEND rows "      {\"${name}\", \"${type${extension}}\", {\"${bytes}\", ${size}}},\n")
endforeach()

file(WRITE ${OUTPUT} "#include \"server/http/assets.hpp\"

std::span<const haricot::server::http::Asset> haricot::server::http::assets() {
  static constexpr Asset all[] = {
${rows}  };
  return all;
}
")
