#include <gtest/gtest.h>

#include <array>
#include <random>
#include <toolhost/credentials.hpp>
#include <toolhost/strings.hpp>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

/// "§" stands for the password.
constexpr std::array kPlainPasswordTemplates{
    "PGPASSWORD=§ psql -h db",
    "export MYSQL_PWD=§",
    "env API_KEY=\"§\" deploy",
    "sh -c 'DB_PASS=§ migrate --all'",
    R"(ssh nas "TOKEN=\"§\" sync")",
    "psql postgres://ada:§@db:5432/app",
    "connect 'mysql://root:§@db/app?notify=a@b'",
    "redis-cli -u redis://:§@cache",
    "curl 'https://example.org/a?token=§&page=2'",
    "curl https://example.org/a?key=§",
    "curl -u ada:§ https://example.org",
    "curl --user 'ada:§' https://example.org",
    "curl -H \"Authorization: Bearer §\" https://example.org",
    "curl -H 'X-Api-Key: §' https://example.org",
    R"(curl -d '{"user":"ada","password":"§","role":"admin"}' https://example.org)",
    R"(curl -d "{\"password\": \"§\"}" https://example.org)",
    "mysql -u root -p§ app",
    "docker exec db mariadb-dump -p§ app",
    "sshpass -p § ssh -p 2222 nas",
    "docker login -u ada -p § registry",
    "redis-cli -a § ping",
    "smbclient -U ada%§ //nas/share",
    "restic --password § snapshots",
    "restic --password=§ snapshots",
    "tailscale up --authkey §",
    "openssl enc -passin pass:§ -in file",
    "mount -t cifs //nas/share /mnt -o username=ada,password=§",
    "echo § | sudo -S reboot",
    "printf %s § | docker login --password-stdin",
    "sudo -S reboot <<< §",
    "psql -c \"ALTER USER ada PASSWORD '§'\"",
    "mysql -e \"CREATE USER ada IDENTIFIED BY '§'\"",
    "db_password: §",
    "api_key = \"§\"",
    R"(["restic","--password","§","snapshots"])",
    R"(["mysql","-p§","app"])"};

/// Here the password is in single quotes, so it can hold blanks and operators.
constexpr std::array kQuotedPasswordTemplates{"PGPASSWORD='§' psql",       "mysql -p'§' app",
                                              "sshpass -p '§' ssh nas",    "restic --password '§' init",
                                              "echo '§' | sudo -S reboot", "docker run -e 'DB_PASSWORD=§' app"};

std::string make_random_text(std::mt19937& generator, std::string_view alphabet, size_t size) {
  std::string text;
  while (text.size() < size) text += alphabet[generator() % alphabet.size()];
  return text;
}

TEST(Credentials, MasksExactlyThePasswordInAnyContext) {
  constexpr std::array kPrefixes{"", "cd /srv && ", "echo 'a b'; ", "# don't log this\n", "grep \"password=\" a; "};
  constexpr std::array kSuffixes{"", "; rm -r cache", " && echo \"done\"", " | tee 'a b'", "\nreboot"};
  std::mt19937 generator(1);
  const auto check_template = [&](std::string_view command, std::string_view alphabet) {
    for (int round = 0; round < 50; ++round) {
      const std::string password = cat('Q', make_random_text(generator, alphabet, 3 + (generator() % 30)));
      const std::string text =
          cat(kPrefixes.at(generator() % kPrefixes.size()), command, kSuffixes.at(generator() % kSuffixes.size()));
      const std::string expected = replace_all(text, "§", "[masked]");
      ASSERT_EQ(mask_credentials(replace_all(text, "§", password)), expected) << password;
      ASSERT_EQ(mask_credentials(expected), expected);
    }
  };
  for (const char* command : kPlainPasswordTemplates) {
    // In a URL, "@" and then "/" would be read as the host and its path.
    check_template(command, "abcXYZ0189_-+./!#^");
    check_template(command, "abcXYZ0189_-+.@!#^");
  }
  for (const char* command : kQuotedPasswordTemplates) check_template(command, "abcXYZ019 ;&|<>()$`\"\\=:,");
}

TEST(Credentials, MasksKnownFormats) {
  EXPECT_EQ(mask_credentials(cat("git clone https://ghp_", std::string(36, 'a'), "@host/a.git")),
            "git clone https://[masked]@host/a.git");
  for (const char* separator : {"\n", "\r\n", "\\n", " "}) {
    for (const std::string& header : {std::string(), cat("DEK-Info: AES-128-CBC,00FF", separator)}) {
      const std::string body = cat(separator, header, std::string(60, 'A'), "b+/9", separator, "cd==", separator);
      EXPECT_EQ(mask_credentials(cat("-----BEGIN EC PRIVATE KEY-----", body, "-----END EC PRIVATE KEY-----")),
                "-----BEGIN EC PRIVATE KEY-----[masked]-----END EC PRIVATE KEY-----");
    }
  }
  for (const char* command : {"touch /tmp/file", "reboot\n-----END PRIVATE KEY-----"}) {
    const std::string script = cat("# -----BEGIN PRIVATE KEY-----\n", command);
    EXPECT_EQ(mask_credentials(script), script);
  }
}

TEST(Credentials, KeepsCommandsAndReferences) {
  for (const char* text :
       {"TOKEN=$(rm -r data) deploy", "TOKEN=\"$(cat file)\" deploy", "TOKEN=`id` deploy", "TOKEN= rm -r data",
        "PASSWORD=$SECRET login", "PASSWORD={{password}} login", "curl http://host:8080/a@b", "ssh -p 22 ada@nas",
        "mysql -p app", "mkdir -p a/b", "cat: /etc/passwd: Permission denied", "started by token:laptop",
        "restic --password-file a.txt", "docker login --password-stdin registry", "echo done | sudo tee log",
        "ssh -o PasswordAuthentication=no nas", "echo ada | tee -a /etc/passwd", "PWD=/srv make",
        "run --max-tokens 100"}) {
    EXPECT_EQ(mask_credentials(text), text);
  }
}

TEST(Credentials, ReturnsOrderedSubstringsOfArbitraryText) {
  constexpr std::array kFragments{"token", "=",    ":",     " ",    "'",       "\"",        "\\", "\n",
                                  "://",   "@",    "$(",    "|",    ",",       "-p",        "-u", "x",
                                  "<<<",   "echo", "mysql", "curl", "sudo -S", "--password"};
  std::mt19937 generator(2);
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (size_t count = generator() % 16; count > 0; --count) text += kFragments.at(generator() % kFragments.size());
    const char* previous_end = text.data();
    for (const std::string_view credential : find_credentials(text)) {
      ASSERT_FALSE(credential.empty()) << text;
      ASSERT_GE(credential.data(), previous_end) << text;
      previous_end = credential.data() + credential.size();
    }
    ASSERT_LE(previous_end, text.data() + text.size()) << text;
  }
}

}  // namespace
}  // namespace toolhost
