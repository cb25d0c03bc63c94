/* One day of a Chinese search engine's click log, in time order. */
#include "generate.h"

enum { KEYWORDS = 400000, URLS = 1000000, SITES = 60000, USERS_ONLINE = 512 };
static const uint64_t midnight = 1325203200; /* 2011-12-30 */
static const char letters[] = "abcdefghijklmnopqrstuvwxyz";

/* Common characters, each three bytes of UTF-8. */
static const char characters[] =
    "的一是不了在人有我他这个们中来上大为和国地到以说时要就出会可也你对生能而子那得于着下自之年过"
    "发后作里用道行所然家种事成方多经么去法学如都同现当没动面起看定天分还进好小部其些主样理心她本"
    "前开但因只从想实日军者意无力它与长把机十民第公此已工使情明性知全三又关点正业外将两高间由问很"
    "最重并物手应战向头文体政美相见被利什二等产或新己制身果加西斯月话合回特代内信表化老给世位次度"
    "门任常先海通教儿原东声提立及比员解水名真论处走义各入几口认条平系气题活尔更别打女变四神总何电"
    "数安少报才结反受目太量再感建务做接必场件计管期市直德资命山金指克许统区保至队形社便空决治展马"
    "科司五基眼书非则听白却界达光放强即像难且权思王象完设式色路记南品住告类求据程北边死张该交规万"
    "取拉格望觉术领共确传师观清今切院让识候带导争运笑飞风步改收根干造言联持组每济车亲极林服快办议"
    "往元英士证近失转夫令准布始怎呢存未远叫台单影具罗字爱击流备兵连调深商算质团集百需价花党华城石"
    "级整府离况亚请技际约示复病息究线似官火断精满支视消越器容照须九增研写称企八功吗包片史委乎查轻"
    "易早曾除农找装广显吧阿李标谈吃图念六引历首医局突专费号尽另周较注语仅考落青随选列武红响虽推势";
static const char *const topics[] = {
    "下载", "图片", "视频", "官网", "价格", "小说", "在线观看", "怎么样", "电视剧", "游戏",
    "天气", "招聘", "论坛", "地图", "歌词", "攻略", "是什么",   "大全",   "2011",   "mp3"};

static void put_keywords(uint64_t random) {
    for (uint64_t n = between(&random, 2, 6); n > 0; n--)
        fwrite_unlocked(characters + 3 * below(&random, sizeof characters / 3), 3, 1, stdout);
    if (below(&random, 5) >= 2) return;
    if (below(&random, 4) == 0) put_char(' ');
    put_text(topics[zipf(&random, COUNT(topics))]);
}

static void put_site(uint64_t random) {
    static const char *const hosts[] = {"www.", "www.", "www.", "", "news.", "bbs.", "v.", "blog."};
    static const char *const syllables[] = {
        "bai",  "du",  "sou", "hu",  "xin", "lang", "tao", "bao", "you", "ku", "wang", "yi",
        "tian", "ya",  "ren", "min", "hua", "xia",  "zhi", "dao", "le",  "qi", "che",  "fang",
        "mei",  "shu", "jia", "dou", "ban", "tu",   "58",  "360", "123", "51", "net",  "go"};
    static const char *const domains[] = {".com", ".com", ".com", ".cn", ".com.cn", ".net"};
    put_text(PICK(&random, hosts));
    for (uint64_t n = between(&random, 2, 3); n > 0; n--) put_text(PICK(&random, syllables));
    put_text(PICK(&random, domains));
}

static void put_url(uint64_t random, uint64_t seed) {
    static const char *const folders[] = {"view/", "news/", "item/", "p/", "html/", "about/", "s/"};
    put_text("http://");
    put_site(seed ^ zipf(&random, SITES));
    put_char('/');
    switch (below(&random, 8)) {
    case 0: break;
    case 1:
    case 2:
        put_drawn(&random, letters, between(&random, 2, 8));
        put_char('/');
        break;
    case 3:
        put_text("?id=");
        put_number(below(&random, 1000000), 1);
        break;
    case 4:
    case 5:
        put_drawn(&random, letters, between(&random, 2, 5));
        put_char('/');
        put_number(below(&random, 100000), 1);
        put_text(".htm");
        break;
    default:
        put_text(PICK(&random, folders));
        put_number(below(&random, 10000000), 1);
        put_text(".html");
    }
}

void print_searchlog(uint64_t rows, uint64_t seed) {
    uint64_t random = seed;
    uint64_t user_seed = next(&random), keyword_seed = next(&random), url_seed = next(&random);
    uint64_t online[USERS_ONLINE], users = 0;
    for (size_t i = 0; i < USERS_ONLINE; i++) online[i] = users++;

    put_text("s_time\thour\tuuid\tkeywords\trank\turl\n");
    for (uint64_t row = 0; row < rows; row++) {
        uint64_t second = row * 86400 / rows;
        uint64_t *user = &online[below(&random, USERS_ONLINE)];
        uint64_t user_random = user_seed ^ *user;
        put_timestamp(midnight + second);
        put_char('\t');
        put_number(second / 3600, 1);
        put_char('\t');
        put_number(below(&user_random, 10000000000000000), 16);
        put_char('\t');
        put_keywords(keyword_seed ^ zipf(&random, KEYWORDS));
        put_char('\t');
        put_number(1 + zipf(&random, 100), 1);
        put_char('\t');
        put_url(url_seed ^ zipf(&random, URLS), ~url_seed);
        put_char('\n');
        /* A burst lasts about four searches. One in ten is by someone who has been here before. */
        if (below(&random, 15) < 4)
            *user = below(&random, 10) == 0 ? below(&random, users) : users++;
    }
}
