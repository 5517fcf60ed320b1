#include "core/loader/elf.hpp"

#include <elf.h>
#include <link.h>

#include <cstring>

#include "core/base/files.hpp"

namespace toolhost {
namespace {

std::string_view part_of(std::string_view bytes, size_t offset, size_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset)
    throw Error("The file is cut short. Copy or build it again.");
  return bytes.substr(offset, size);
}

template <class Record>
Record record_at(std::string_view bytes, size_t offset) {
  Record record{};
  std::memcpy(&record, part_of(bytes, offset, sizeof record).data(), sizeof record);
  return record;
}

ElfW(Shdr) section(std::string_view bytes, size_t index) {
  const auto header = record_at<ElfW(Ehdr)>(bytes, 0);
  return record_at<ElfW(Shdr)>(bytes, header.e_shoff + index * header.e_shentsize);
}

}  // namespace

void check_library(std::string_view bytes) {
  if (!bytes.starts_with(ELFMAG)) {
    throw Error("It is not a shared library. Build it with toolhost_add_plugin, or with `cc -shared -fPIC`.");
  }
  // dlopen would die of SIGBUS on a file that is cut short. Linkers put the section table last.
  const auto header = record_at<ElfW(Ehdr)>(bytes, 0);
  part_of(bytes, header.e_shoff, size_t{header.e_shnum} * header.e_shentsize);
}

std::string read_library(const std::string& path) {
  std::string bytes = read_file(path, kMaxLibraryBytes);
  check_library(bytes);
  return bytes;
}

// Boost.DLL's library_info counts imports too, in a file that mold has linked.
std::vector<std::string> exported_symbols(std::string_view library) {
  std::vector<std::string> names;
  for (size_t index = 0; index < record_at<ElfW(Ehdr)>(library, 0).e_shnum; ++index) {
    const auto table = section(library, index);
    if (table.sh_type != SHT_DYNSYM) continue;
    const auto strings = section(library, table.sh_link);
    for (size_t at = 0; at < table.sh_size; at += sizeof(ElfW(Sym))) {
      const auto symbol = record_at<ElfW(Sym)>(library, table.sh_offset + at);
      if (symbol.st_shndx == SHN_UNDEF || ELF64_ST_BIND(symbol.st_info) == STB_LOCAL) continue;
      const std::string_view rest =
          part_of(library, strings.sh_offset + symbol.st_name, strings.sh_size - symbol.st_name);
      names.emplace_back(rest.substr(0, rest.find('\0')));
    }
  }
  return names;
}

}  // namespace toolhost
