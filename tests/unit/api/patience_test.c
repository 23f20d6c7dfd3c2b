/* The listeners' time limits, and health over time, on virtual clocks. */
#include "spv/api/api.h"
#include "spv/api/paths.h"
#include "unit/deliver/stage.h"
#include "unit/unit.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

static struct api_config config;
static struct api *api;

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

/* It stays bound, or the kernel could give it to another program meanwhile. */
static uint16_t free_port(void)
{
    struct sockaddr_in address = loopback(0);
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)), 0);
    ck_assert_int_eq(bind(fd, (struct sockaddr *)&address, sizeof address), 0);
    getsockname(fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
    return ntohs(address.sin_port);
}

static void start(void)
{
    struct error error;
    api_destroy(api);
    stage_start("shop", RECEIVER_HOOK, "false");
    config =
        (struct api_config){stage.folder, .checkout = {ENDPOINT_IPV4, "127.0.0.1", free_port()}};
    api = api_create(&stage.context, &config, stage.receivers, &error);
    ck_assert_msg(api != NULL, "%s", error.text);
}

static void set_up(void)
{
    stage_init();
    start();
}

static void tear_down(void)
{
    api_destroy(api);
    api = NULL;
    stage_clear();
}

static void say(int fd, const char *text)
{
    ck_assert_int_eq(send(fd, text, strlen(text), MSG_NOSIGNAL), (ssize_t)strlen(text));
}

static bool is_open_after(int fd, int seconds)
{
    char bytes[4096];
    stage_pass(seconds);
    ssize_t size = 1;
    while (size > 0)
        size = recv(fd, bytes, sizeof bytes, MSG_DONTWAIT);
    return size < 0;
}

START_TEST(a_head_must_be_whole_in_time_however_it_trickles)
{
    const int fd = control_socket_connect(stage.folder);
    say(fd, "GET /healthz HTTP/1.1\r\n");
    ck_assert(is_open_after(fd, 28));
    say(fd, "A: b\r\n");
    ck_assert(!is_open_after(fd, 4));
    close(fd);
}
END_TEST

START_TEST(a_body_may_be_slow_but_not_pause)
{
    const int fd = control_socket_connect(stage.folder);
    say(fd, "POST /rpc HTTP/1.1\r\nContent-Length: 9\r\n\r\n");
    for (int i = 0; i < 3; i++) {
        say(fd, " ");
        ck_assert(is_open_after(fd, 28));
    }
    ck_assert(!is_open_after(fd, 4));
    close(fd);
}
END_TEST

START_TEST(a_stream_may_be_quiet_for_ever)
{
    const int fd = control_socket_connect(stage.folder);
    say(fd, "GET /events HTTP/1.1\r\n\r\n");
    ck_assert(is_open_after(fd, 600));
    close(fd);
}
END_TEST

START_TEST(a_visitor_has_less_time)
{
    const struct sockaddr_in address = loopback(config.checkout.port);
    const int fd = socket(AF_INET, SOCK_STREAM, 0);
    ck_assert_int_eq(connect(fd, (const struct sockaddr *)&address, sizeof address), 0);
    ck_assert(is_open_after(fd, 8));
    ck_assert(!is_open_after(fd, 4));
    close(fd);
}
END_TEST

static bool health_says(const char *text)
{
    char reply[4096] = "";
    const int fd = control_socket_connect(stage.folder);
    say(fd, "GET /healthz HTTP/1.1\r\n\r\n");
    while (recv(fd, reply, sizeof reply - 1, MSG_DONTWAIT) < 0)
        event_base_loop(stage.context.loop, EVLOOP_ONCE);
    close(fd);
    return strstr(reply, text) != NULL;
}

START_TEST(a_restart_does_not_hide_a_stuck_delivery)
{
    stage_add_event("{\"event\":\"confirmed\"}");
    stage_settle();
    ck_assert(!health_says("stuck"));
    stage_pass(301);
    ck_assert(health_says("stuck"));
    start();
    ck_assert(health_says("503 ") && health_says("stuck"));
}
END_TEST

void add_cases(Suite *suite)
{
    TCase *cases = new_case(suite, "patience");
    tcase_add_checked_fixture(cases, set_up, tear_down);
    tcase_add_test(cases, a_head_must_be_whole_in_time_however_it_trickles);
    tcase_add_test(cases, a_body_may_be_slow_but_not_pause);
    tcase_add_test(cases, a_stream_may_be_quiet_for_ever);
    tcase_add_test(cases, a_visitor_has_less_time);
    tcase_add_test(cases, a_restart_does_not_hide_a_stuck_delivery);
}
