#include "common/tls/x509.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <ctime>

#include "absl/strings/str_format.h"
#include "absl/strings/str_split.h"
#include "common/files.h"

namespace gpucmp {
namespace {

using Stream = std::unique_ptr<BIO, Free<BIO_free>>;

int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

template <typename Owner>
std::vector<Owner> ParseAll(const std::string& pem, auto read) {
  const Stream stream(BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())));
  std::vector<Owner> all;
  while (Owner next{read(stream.get(), nullptr, NoPassword, nullptr)})
    all.push_back(std::move(next));
  // The end of the text is an error too, and gRPC would find it in this thread's queue.
  ERR_clear_error();
  return all;
}

std::string Written(auto write, auto... args) {
  const Stream stream(BIO_new(BIO_s_mem()));
  write(stream.get(), args...);
  BUF_MEM* bytes = nullptr;
  BIO_ctrl(stream.get(), BIO_C_GET_BUF_MEM_PTR, 0, static_cast<void*>(&bytes));
  return {bytes->data, bytes->length};
}

std::string Date(const ASN1_TIME* time) {
  std::tm parts{};
  ASN1_TIME_to_tm(time, &parts);
  return absl::StrFormat("%d-%02d-%02d", parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
}

}  // namespace

absl::StatusOr<std::string> ReadPem(const std::filesystem::path& path) {
  absl::StatusOr<std::string> pem = ReadFile(path, 16 << 20);
  return pem.ok() ? std::move(pem) : absl::InvalidArgumentError(pem.status().message());
}

std::vector<Certificate> ParseCertificates(const std::string& pem) {
  return ParseAll<Certificate>(pem, PEM_read_bio_X509);
}

PrivateKey ParseKey(const std::string& pem) {
  std::vector<PrivateKey> keys = ParseAll<PrivateKey>(pem, PEM_read_bio_PrivateKey);
  return keys.empty() ? nullptr : std::move(keys[0]);
}

absl::StatusOr<std::vector<RevocationList>> ParseRevocationLists(const std::string& pem) {
  std::vector<RevocationList> lists = ParseAll<RevocationList>(pem, PEM_read_bio_X509_CRL);
  const std::vector<absl::string_view> parts = absl::StrSplit(pem, "-----BEGIN X509 CRL");
  if (lists.size() + 1 != parts.size())
    return absl::InvalidArgumentError("a revocation list in it is damaged");
  return lists;
}

std::string ToPem(const Certificate& certificate) {
  return Written(PEM_write_bio_X509, certificate.get());
}

std::string ToPem(const PrivateKey& key) {
  return Written(PEM_write_bio_PrivateKey, key.get(), nullptr, nullptr, 0, nullptr, nullptr);
}

std::string ToPem(const RevocationList& list) {
  return Written(PEM_write_bio_X509_CRL, list.get());
}

std::string CommonName(const X509_NAME* name) {
  const int index = X509_NAME_get_index_by_NID(name, NID_commonName, -1);
  if (index < 0) return "";
  unsigned char* text = nullptr;
  const int size =
      ASN1_STRING_to_UTF8(&text, X509_NAME_ENTRY_get_data(X509_NAME_get_entry(name, index)));
  std::string common(text, text + std::max(size, 0));
  OPENSSL_free(text);
  return common;
}

std::string WhyOutOfDate(const X509& certificate) {
  const ASN1_TIME* start = X509_get0_notBefore(&certificate);
  const ASN1_TIME* end = X509_get0_notAfter(&certificate);
  if (X509_cmp_current_time(end) <= 0) return "expired on " + Date(end);
  if (X509_cmp_current_time(start) >= 0) return "is not valid before " + Date(start);
  return "";
}

}  // namespace gpucmp
