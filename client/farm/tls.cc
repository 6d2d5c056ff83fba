#include "client/farm/tls.h"

#include <openssl/ssl.h>

#include <array>
#include <csignal>

#include "absl/strings/str_cat.h"
#include "common/environment.h"
#include "common/text.h"
#include "common/tls/x509.h"

namespace gpucmp {
namespace {

using Connection = std::unique_ptr<SSL, Free<SSL_free>>;

// It verifies the host, but goes on whatever it finds.
Connection Prepare(const Address& address, const Credentials& credentials) {
  const std::unique_ptr<SSL_CTX, Free<SSL_CTX_free>> context(SSL_CTX_new(TLS_client_method()));
  for (const Certificate& authority : ParseCertificates(credentials.authority))
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), authority.get());
  SSL_CTX_use_certificate_chain_file(context.get(), credentials.files.certificate.c_str());
  SSL_CTX_use_PrivateKey(context.get(), ParseKey(credentials.key).get());
  Connection connection(SSL_new(context.get()));
  constexpr std::array<unsigned char, 3> kHttp2 = {2, 'h', '2'};
  SSL_set_alpn_protos(connection.get(), kHttp2.data(), kHttp2.size());
  SSL_set1_host(connection.get(), address.host.c_str());
  return connection;
}

std::string IssuerOf(const X509& certificate) {
  return Quote(CommonName(X509_get_issuer_name(&certificate)));
}

std::string WhyNotHost(const X509& host, int64_t verdict, const Address& address,
                       const Credentials& credentials) {
  if (std::string why = WhyOutOfDate(host); !why.empty()) return why;
  switch (verdict) {
    case X509_V_ERR_HOSTNAME_MISMATCH:
    case X509_V_ERR_IP_ADDRESS_MISMATCH:
      return absl::StrCat("is not for the name ", Quote(address.host),
                          "; use a name that it has, or issue it anew with this one");
    case X509_V_ERR_UNABLE_TO_GET_ISSUER_CERT_LOCALLY:
    case X509_V_ERR_UNABLE_TO_VERIFY_LEAF_SIGNATURE:
    case X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT:
    case X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN:
      return absl::StrCat("was issued by ", IssuerOf(host), ", which is not the CA in ",
                          credentials.files.authority);
    default:
      return absl::StrCat("is not valid: ", X509_verify_cert_error_string(verdict));
  }
}

}  // namespace

absl::StatusOr<Credentials> LoadUserCredentials(TlsFiles files) {
  if (files.certificate.empty()) {
    files.certificate = XdgFolder("XDG_CONFIG_HOME", ".config") / "gpucmp/cert.pem";
    if (std::error_code ignored; !std::filesystem::exists(files.certificate, ignored)) {
      return absl::InvalidArgumentError(
          absl::StrCat("a daemon at HOST:PORT asks for your certificate, and there is no ",
                       files.certificate, "; get one from its administrator, or give --tls-cert"));
    }
  }
  const std::filesystem::path folder = std::filesystem::path(files.certificate).parent_path();
  if (files.key.empty()) files.key = folder / "key.pem";
  if (files.authority.empty()) files.authority = folder / "ca.pem";
  return LoadCredentials(files, Side::kUser);
}

absl::Status TryHandshake(const Address& address, const Credentials& credentials) {
  const absl::StatusOr<Descriptor> socket = ConnectTcp(address, kConnectS);
  if (!socket.ok()) {
    return absl::UnavailableError(
        absl::StrCat(socket.status().message(), "; is gpucmpd listening there?"));
  }
  const auto refuse = [&](const auto&... words) {
    return absl::UnavailableError(absl::StrCat(address.text, ": ", words...));
  };
  // OpenSSL writes without MSG_NOSIGNAL.
  std::signal(SIGPIPE, SIG_IGN);
  const Connection connection = Prepare(address, credentials);
  SSL_set_fd(connection.get(), socket->get());
  const bool shaken = SSL_connect(connection.get()) == 1;
  const X509* host = SSL_get0_peer_certificate(connection.get());
  if (host == nullptr) {
    return refuse(
        "it shows no certificate; it is no gpucmpd, hangs, or has all the connections "
        "that it takes");
  }
  if (const int64_t verdict = SSL_get_verify_result(connection.get()); verdict != X509_V_OK) {
    return refuse("the host's certificate (", Quote(CommonName(X509_get_subject_name(host))), ") ",
                  WhyNotHost(*host, verdict, address, credentials));
  }
  // In TLS 1.3 the host judges the user's certificate after the handshake, and then speaks first.
  if (char first = 0; shaken && SSL_read(connection.get(), &first, 1) == 1) return absl::OkStatus();
  const Certificate own = std::move(ParseCertificates(credentials.certificate)[0]);
  return refuse("it does not accept the certificate ", credentials.files.certificate,
                ": its --tls-client-ca lacks the issuer ", IssuerOf(*own),
                ", or its clock is wrong");
}

}  // namespace gpucmp
