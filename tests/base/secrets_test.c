#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include "base/app/alloc.h"
#include "base/random.h"
#include "base/text/secrets.h"

#include <cmocka.h>
#include <stdlib.h>
#include <string.h>

/* A tab separates the arguments. */
static void expect(const char *command, const char *expected)
{
    char *copy = xstrdup(command), *rest = copy, masked[512], *end = masked;
    struct masker masker = {0};
    for (const char *argument; (argument = strsep(&rest, "\t"));) {
        mask_argument(&masker, argument, end, masked_size(strlen(argument)));
        end = stpcpy(end + strlen(end), rest ? "\t" : "");
    }
    free(copy);
    assert_string_equal(masked, expected);
}

static void secrets_are_masked(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--token=abc\tin", "--token=***\tin"},
        {"--token\tabc def\tin", "--token\t***\tin"},
        {"--password=a b,c=d", "--password=***"},
        {"--api-key\t-Xy9z", "--api-key\t***"},
        {"weft\tconvert\t--key\t2", "weft\tconvert\t--key\t***"},
        {"-Dpassword=x\t-Dkey=x\t-Dssl.keyStorePassword=x",
         "-Dpassword=***\t-Dkey=***\t-Dssl.keyStorePassword=***"},
        {"API_KEY=x\tPGPASSWORD=x\tDB_PASS=x\tSECRET_KEY_BASE=x\tAWSAccessKey2=x",
         "API_KEY=***\tPGPASSWORD=***\tDB_PASS=***\tSECRET_KEY_BASE=***\tAWSAccessKey2=***"},
        {"--export=ALL,HF_TOKEN=a,b,N=2", "--export=ALL,HF_TOKEN=***,N=2"},
        {"--env=PASSWORD=a b", "--env=PASSWORD=***"},
        {"Server=a;Password=b c;User=d", "Server=a;Password=***;User=d"},
        {"https://me:p@ss@host/a@b", "https://***@host/a@b"},
        {"https://ghp_abc@host/r.git", "https://***@host/r.git"},
        {"s3://id:se/cret@bucket/x", "s3://***@bucket/x"},
        {"http://host:80/x?a=1&token=abc&b=2", "http://host:80/x?a=1&token=***&b=2"},
        {"-H\tAuthorization: Bearer abc\turl", "-H\tAuthorization: ***\turl"},
        {"--header=X-Api-Key: a b", "--header=X-Api-Key: ***"},
        {"/bin/curl\t-u\tme:pw\t-ume:pw\t-su\tk:\t--user=me:pw",
         "/bin/curl\t-u\t***\t-u***\t-su\t***\t--user=***"},
        {"mysql\t-pabc\t-p\tbase", "mysql\t-p***\t-p\tbase"},
        {"sshpass\t-p\tabc\tssh\t-p\t22", "sshpass\t-p\t***\tssh\t-p\t22"},
        {"{\"user\":\"me\",\"password\":\"a \\\"b\",\"token\": 12}",
         "{\"user\":\"me\",\"password\":\"***\",\"token\": ***}"},
        {"sh\t-c\tTOKEN=abc run --key x; ls", "sh\t-c\tTOKEN=*** run --key ***; ls"},
        {"sh\t-c\trun --token=\"a b\" in", "sh\t-c\trun --token=\"***\" in"},
        {"sh\t-c\trun --token 'a'\\''b c' in", "sh\t-c\trun --token *** in"},
        {"sh\t-c\trun --token \\\n abc in", "sh\t-c\trun --token \\\n *** in"},
        {"sh\t-c\tenv 'PASSWORD=a b' run", "sh\t-c\tenv 'PASSWORD=***' run"},
        {"sh\t-c\tcurl -H \"Authorization: Basic abc\" -u me:pw url",
         "sh\t-c\tcurl -H \"Authorization: ***\" -u *** url"},
        {"sh\t-c\tcurl -d \"{\\\"secret\\\": \\\"a b\\\"}\" url",
         "sh\t-c\tcurl -d \"{\\\"secret\\\": \\\"***\\\"}\" url"},
        {"sh\t-c\tsort --key=2 a | run --key=x", "sh\t-c\tsort --key=2 a | run --key=***"},
        {"aws\tconfigure\tset\taws_secret_access_key\tx\t--set\tdb.password\tx\t--set\tname\tx",
         "aws\tconfigure\tset\taws_secret_access_key\t***\t--set\tdb.password\t***\t--"
         "set\tname\tx"},
        {"python3\t-c\tenviron['HF_TOKEN'] = 'x'; run()",
         "python3\t-c\tenviron['HF_TOKEN'] = '***'; run()"},
        {"--api-keys=x\tACCESS_TOKENS=x\t--sshkey=x\t-storepass\tx\t--keys=a",
         "--api-keys=***\tACCESS_TOKENS=***\t--sshkey=***\t-storepass\t***\t--keys=a"},
        {"login\thf_aaaaabbbbbcccccddddd11111\tin", "login\t***\tin"},
        {"Uid=me;Pwd=abc;Port=1", "Uid=me;Pwd=***;Port=1"},
        {"me:abc@tcp(host)/base\tjdbc:oracle:thin:me/abc@host",
         "me:***@tcp(host)/base\tjdbc:oracle:thin:***@host"},
        {"python3\t-c\tlogin(password = 'a b', n=1)", "python3\t-c\tlogin(password = '***', n=1)"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        expect(cases[i][0], cases[i][1]);
        expect(cases[i][1], cases[i][1]);
    }
}

static void what_only_sounds_like_one_stays(void **state)
{
    (void)state;
    static const char *const cases[] = {
        "--max-tokens\t100\t--tokenizer\tbert\t--keyframes\t5\tmonkey=1\t--eos-token\tend",
        "/usr/bin/sort\t--key=2\t--key\t3,3n\t-u\ta:b",
        "--password-file\tp.txt\t--key-size=256\t--no-password\tbase\t--password-stdin\thost",
        "--with-token\t--verbose\t--password\t-v\t--token=",
        "ffmpeg\t-pass\t2\tPWD=/home\tOLDPWD=/\t--bypass=1",
        "ssh://git@host/r\thttp://host:8080/a@b\tme@host:/secret\t/run/secret:/mnt",
        "grep\tpassword\tsecret.txt",
        "docker\trun\t-u\t1000:1000\t-p\t80:80",
        "curl\t-u\tme",
        "hf_model_for_the_second_experiment\tsk-aaaaabbbbbcccccddddd11111.bin",
        "python3\t-c\tif key == 1: pass",
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        expect(cases[i], cases[i]);
}

static void a_short_buffer_gets_the_start_of_the_same_text(void **state)
{
    (void)state;
    static const char *const pieces[] = {"key", "--key", "=",    ":",  " ", "'", "\"", "\\", "://",
                                         "@",   "x",     "curl", "-u", "&", ",", "/",  "-",  "***"};
    uint64_t seed = 1;
    for (int round = 0; round < 50000; round++) {
        char text[128] = "", whole[512], part[512], *end = text;
        for (uint32_t count = random_below(&seed, 16); count > 0; count--)
            end = stpcpy(end, pieces[random_below(&seed, COUNT_OF(pieces))]);
        char *argument = xstrdup(text);
        size_t size = 1 + random_below(&seed, 40);
        mask_argument(&(struct masker){0}, argument, whole, sizeof whole);
        mask_argument(&(struct masker){0}, argument, part, size);
        assert_true(strlen(whole) < masked_size(strlen(argument)));
        whole[size - 1] = 0;
        assert_string_equal(part, whole);
        free(argument);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(secrets_are_masked),
        cmocka_unit_test(what_only_sounds_like_one_stays),
        cmocka_unit_test(a_short_buffer_gets_the_start_of_the_same_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
