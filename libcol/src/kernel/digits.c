/* Eight characters of a cell fill a 64-bit lane. The parsers are written once, on vectors of such
 * lanes and with no branch on the data; a target supplies the few operations that C lacks. */
#include "kernel/digits.h"

#include "base/bytes.h"

#ifdef __AVX2__
#include <immintrin.h>

enum { LANES = 4 };
#else
enum { LANES = 1 };
#endif

typedef uint64_t words __attribute__((vector_size(8 * LANES)));
typedef int64_t numbers __attribute__((vector_size(8 * LANES))); /* Comparisons give -1 or 0. */
typedef double reals __attribute__((vector_size(8 * LANES)));

typedef struct {
    const char *at[LANES];
} places;

#ifdef __AVX2__

COL_INLINE words fetch(places p, ptrdiff_t offset) {
    __m256i each[LANES]; /* Broadcasts and blends, since gathers are slow on many CPUs. */
    for (int i = 0; i < LANES; i++)
        each[i] = _mm256_set1_epi64x((int64_t)load_u64(p.at[i] + offset));
    return (words)_mm256_blend_epi32(_mm256_blend_epi32(each[0], each[1], 0x0c),
                                     _mm256_blend_epi32(each[2], each[3], 0xc0), 0xf0);
}

/* A count outside 0 to 63 gives zero. */
COL_INLINE words shift_left(words w, numbers bits) {
    return (words)_mm256_sllv_epi64((__m256i)w, (__m256i)bits);
}

COL_INLINE words shift_right(words w, numbers bits) {
    return (words)_mm256_srlv_epi64((__m256i)w, (__m256i)bits);
}

COL_INLINE words times(words below_2_32, uint32_t factor) {
    return (words)_mm256_mul_epu32((__m256i)below_2_32, _mm256_set1_epi64x(factor));
}

/* Eight digits, a byte each and the first lowest, become four numbers of 16 bits. */
COL_INLINE words join_pairs(words digits) {
    return (words)_mm256_maddubs_epi16((__m256i)digits, _mm256_set1_epi16(1 << 8 | 10));
}

COL_INLINE words join_quads(words pairs) {
    return (words)_mm256_madd_epi16((__m256i)pairs, _mm256_set1_epi32(1 << 16 | 100));
}

COL_INLINE words above_nine(words digits) {
    return (words)_mm256_subs_epu8((__m256i)digits, _mm256_set1_epi8(9));
}

COL_INLINE words sum_bytes(words w) {
    return (words)_mm256_sad_epu8((__m256i)w, _mm256_setzero_si256());
}

COL_INLINE uint64_t lane_bits(numbers truths) {
    return (uint64_t)_mm256_movemask_pd((__m256d)truths);
}

#else

COL_INLINE words fetch(places p, ptrdiff_t offset) {
    return (words){load_u64(p.at[0] + offset)};
}

COL_INLINE words shift_left(words w, numbers bits) {
    return (w << ((words)bits & 63)) & (words)((words)bits < 64);
}

COL_INLINE words shift_right(words w, numbers bits) {
    return (w >> ((words)bits & 63)) & (words)((words)bits < 64);
}

COL_INLINE words times(words below_2_32, uint32_t factor) {
    return (below_2_32 & UINT32_MAX) * factor;
}

COL_INLINE words join_pairs(words digits) {
    return (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
}

COL_INLINE words join_quads(words pairs) {
    return (pairs * 100 + (pairs >> 16)) & 0x0000ffff0000ffff;
}

COL_INLINE words above_nine(words digits) {
    return (digits | (digits + EACH_BYTE(0x76))) & EACH_BYTE(0x80);
}

COL_INLINE words sum_bytes(words w) {
    return w * EACH_BYTE(1) >> 56;
}

COL_INLINE uint64_t lane_bits(numbers truths) {
    return (uint64_t)truths[0] & 1;
}

#endif

#define ALL(value) ((words){0} + (value))

enum { MOST_SCALE = 22 }; /* The last power of ten that a double holds exactly. */

#define POWER(i, five)                                                                             \
    { (five), (uint64_t)(five) << (i), (double)(five) * (1 << (i)) }
/* clang-format off */
static const struct {
    uint64_t five, ten; /* `ten` wraps after 10^19. */
    double real_ten;
} powers[32] = {
    POWER(0, 1), POWER(1, 5), POWER(2, 25), POWER(3, 125), POWER(4, 625), POWER(5, 3125),
    POWER(6, 15625), POWER(7, 78125), POWER(8, 390625), POWER(9, 1953125), POWER(10, 9765625),
    POWER(11, 48828125), POWER(12, 244140625), POWER(13, 1220703125), POWER(14, 6103515625),
    POWER(15, 30517578125), POWER(16, 152587890625), POWER(17, 762939453125),
    POWER(18, 3814697265625), POWER(19, 19073486328125), POWER(20, 95367431640625),
    POWER(21, 476837158203125), POWER(22, 2384185791015625)};
/* clang-format on */

typedef struct { /* One cell to a lane. */
    places start, end;
    numbers length;
    words faults; /* Nonzero in a lane whose cell is not taken. */
} group;

COL_INLINE group group_at(col_cells cells, size_t row) {
    group g;
    places marks;
    for (size_t i = 0; i < LANES; i++) {
        const uint32_t *mark = cells.marks + (row + i) * cells.stride;
        marks.at[i] = (const char *)mark;
        g.start.at[i] = cells.text + (uint32_t)(mark[0] + 1);
        g.end.at[i] = cells.text + mark[1];
    }
    words pairs = fetch(marks, 0);
    g.length = (numbers)(((pairs >> 32) - pairs - 1) & UINT32_MAX);
    g.faults = ALL(0);
    return g;
}

COL_INLINE void refuse(group *g, numbers truths) {
    g->faults |= (words)truths;
}

/* Runs `parse`, an expression that fills in g.faults, on each group `g` at `row`. */
#define FOR_EACH_GROUP(cells, read, parse)                                                         \
    do {                                                                                           \
        for (size_t first = 0; first < (cells).count; first += 64) {                               \
            size_t rows = COL_MIN((cells).count - first, 64);                                      \
            uint64_t taken = 0;                                                                    \
            for (size_t row = first; row < first + rows; row += LANES) {                           \
                group g = group_at(cells, row);                                                    \
                parse;                                                                             \
                taken |= lane_bits(g.faults == 0) << (row - first);                                \
            }                                                                                      \
            (read)[first / 64] = taken & low_bits(rows);                                           \
        }                                                                                          \
    } while (0)

COL_INLINE words load(const void *from) {
    words w;
    memcpy(&w, from, sizeof w);
    return w;
}

COL_INLINE void store(void *to, words w) {
    memcpy(to, &w, sizeof w);
}

COL_INLINE words eight_digits(group *g, words digits) {
    g->faults |= above_nine(digits);
    words quads = join_quads(join_pairs(digits));
    return times(quads, 10000) + (quads >> 32);
}

/* The number in the `length` bytes before end + offset. They fill `word_count` words at most. */
COL_INLINE words digits_before(group *g, places end, ptrdiff_t offset, numbers length,
                               unsigned word_count) {
    words sum = ALL(0);
    for (int64_t back = 8 * (int64_t)word_count; back > 0; back -= 8) {
        words unwanted = shift_right(ALL(UINT64_MAX), 8 * (length - (back - 8)));
        if (back > 8) unwanted |= (words)(length < back - 8);
        words digits = (fetch(end, offset - back) ^ EACH_BYTE('0')) & ~unwanted;
        sum = sum * 100000000 + eight_digits(g, digits);
    }
    return sum;
}

/* `head` starts at the first digit. */
COL_INLINE void check_whole(group *g, words head, numbers length, unsigned most) {
    refuse(g, (length < 1) | (length > most) | (((head & 0xff) == '0') & (length > 1)));
}

COL_INLINE words parse_fixed(group *g, col_fixed_shape shape, unsigned whole_words,
                             unsigned fraction_words) {
    words head = fetch(g->start, 0);
    numbers negative = (head & 0xff) == '-';
    int64_t tail = fraction_words ? (int64_t)shape.scale + 1 : 0;
    numbers length = g->length + negative - tail;
    head = shift_right(head, negative & 8);
    check_whole(g, head, length, shape.whole_digits);

    words value = whole_words ? digits_before(g, g->end, -tail, length, whole_words)
                              : eight_digits(g, shift_left(head ^ EACH_BYTE('0'), 64 - 8 * length));
    if (fraction_words) {
        words point =
            fraction_words == 1 ? fetch(g->end, -8) >> (64 - 8 * tail) : fetch(g->end, -tail);
        g->faults |= (point ^ (uint8_t)shape.point) & 0xff;
        value = (whole_words > 1 || fraction_words > 1
                     ? value * powers[shape.scale].ten
                     : times(value, (uint32_t)powers[shape.scale].ten)) +
                digits_before(g, g->end, 0, (numbers)ALL(shape.scale), fraction_words);
    }
    refuse(g, ((numbers)value < shape.least) | ((numbers)value > shape.most));
    return (value ^ (words)negative) - (words)negative;
}

/* With no whole words, the digits before the point are those in the cell's first eight bytes. */
COL_INLINE void fixed_by_words(col_cells cells, col_fixed_shape shape, unsigned whole_words,
                               unsigned fraction_words, int64_t *out, uint64_t *read) {
    FOR_EACH_GROUP(cells, read,
                   store(out + row, parse_fixed(&g, shape, whole_words, fraction_words)));
}

static void fixed(col_cells cells, col_fixed_shape shape, int64_t *out, uint64_t *read) {
    bool is_short = shape.whole_digits < 8;
    if (shape.scale == 0 && is_short)
        fixed_by_words(cells, shape, 0, 0, out, read);
    else if (shape.scale == 0 && shape.whole_digits <= 16)
        fixed_by_words(cells, shape, 2, 0, out, read);
    else if (shape.scale == 0)
        fixed_by_words(cells, shape, 3, 0, out, read);
    else if (shape.scale < 8 && is_short)
        fixed_by_words(cells, shape, 0, 1, out, read);
    else if (shape.scale < 8)
        fixed_by_words(cells, shape, 3, 1, out, read);
    else
        fixed_by_words(cells, shape, 2, 3, out, read);
}

COL_INLINE numbers bytes_before(words text, char byte) { /* 8 if it is not there. */
    words differences = text ^ EACH_BYTE(byte);
    words found = (differences - EACH_BYTE(1)) & ~differences & EACH_BYTE(0x80);
    return (numbers)sum_bytes(((found - 1) & ~found) >> 7 & EACH_BYTE(1));
}

/* Of a lane below 2^57. Each half goes into the mantissa of a constant, which is then taken off. */
COL_INLINE reals to_real(words w) {
    reals high = (reals)(w >> 32 | 0x4530000000000000) - (0x1p84 + 0x1p52);
    return high + (reals)((w & UINT32_MAX) | 0x4330000000000000);
}

COL_INLINE places powers_at(numbers exponents) {
    places p;
    for (int i = 0; i < LANES; i++) p.at[i] = (const char *)&powers[exponents[i] & 31];
    return p;
}

/* The nearest double to digits / 10^scale. Dividing gives mantissa / 2^(shift + scale), which may
 * be a step off. But mantissa * 5^scale - digits * 2^shift is its error, in steps of 5^scale, and
 * is small enough to be exact in 64 bits. In units of the last digit the error is 2^shift times
 * less, which tells whether the double prints back. */
COL_INLINE reals nearest_real(words digits, numbers scale, numbers *is_doubtful) {
    const int64_t hidden_bit = (int64_t)1 << 52;
    places power = powers_at(scale);
    numbers step = (numbers)fetch(power, 0), is_zero = digits == 0;
    numbers bits = (numbers)(to_real(digits) / (reals)fetch(power, 16));
    numbers mantissa = (bits & (hidden_bit - 1)) | hidden_bit;
    numbers shift = 1075 - (numbers)((words)bits >> 52) - scale;
    words error = (words)mantissa * (words)step - shift_left(digits, shift);

    numbers too_high = (numbers)(error + error) > step, too_low = (numbers)(error + error) < -step;
    error += (words)((step & too_low) - (step & too_high));
    numbers change = (too_high - too_low) & ~is_zero, is_below = (numbers)error < 0;
    numbers twice = (numbers)(((error + error) ^ (words)is_below) - (words)is_below);
    /* Below a power of two the steps are halved. */
    numbers crosses = mantissa + change + ((numbers)error > 0) < hidden_bit;
    numbers prints_back = shift_right((words)twice, shift) == 0;
    *is_doubtful = ~is_zero & ((shift < 1) | (twice > step) | crosses | ~prints_back);
    return (reals)((words)bits + (words)change);
}

/* Takes an exponent of a sign and two digits off the cells that end in one. */
COL_INLINE numbers take_exponent(group *g) {
    words tail = fetch(g->end, -8) >> 32, sign = tail >> 8 & 0xff;
    numbers has_one =
        (((tail | 0x20) & 0xff) == 'e') & ((sign == '-') | (sign == '+')) & (g->length > 4);
    words digits = (tail >> 16 ^ 0x3030) & (words)has_one;
    g->faults |= above_nine(digits);
    g->length -= has_one & 4;
    for (int i = 0; i < LANES; i++) g->end.at[i] -= has_one[i] & 4;
    numbers negative = sign == '-';
    return ((numbers)join_pairs(digits) ^ negative) - negative;
}

/* Gives the digits without their point, and the scale with the sign in its top bit. */
COL_INLINE void parse_real(group *g, col_real_shape shape, void *digits_out, uint64_t *scales) {
    numbers exponent = shape.exponents ? take_exponent(g) : (numbers)ALL(0);
    words head = fetch(g->start, 0);
    numbers negative = (head & 0xff) == '-';
    numbers point = bytes_before(head, shape.point);
    point += bytes_before(fetch(g->start, 8), shape.point) & (point == 8);
    numbers has_point = point < g->length;
    point = (point & has_point) | (g->length & ~has_point);
    numbers length = point + negative, fraction = g->length - point + has_point;
    numbers scale = fraction - exponent;
    check_whole(g, shift_right(head, negative & 8), length, 15);
    refuse(g, (point > 15) | (has_point & (fraction == 0)) | (fraction > MOST_SCALE) | (scale < 0) |
                  (scale > COL_MIN(shape.most_scale, MOST_SCALE)));

    places points;
    for (int i = 0; i < LANES; i++) points.at[i] = g->start.at[i] + point[i];
    words whole = lane_bits(length > 8) ? digits_before(g, points, 0, length, 2)
                                        : digits_before(g, points, 0, length, 1);
    words upper = digits_before(g, g->end, -16, (fraction - 16) & (fraction > 16), 1);
    /* Seventeen digits at most. */
    refuse(g, ((whole != 0) & (length + fraction > 17)) | ((numbers)upper > 9));
    words digits = whole * fetch(powers_at(fraction), 8) + upper * powers[16].ten +
                   digits_before(g, g->end, 0, fraction, 2);
    store(digits_out, digits);
    store(scales, ((words)scale & 31) | (words)negative << 63);
}

/* In two steps, as one would be too long a chain for the CPU to overlap with the next. */
static void real(col_cells cells, col_real_shape shape, double *values, uint64_t *read) {
    for (size_t done = 0; done < cells.count; done += 64, values += 64, read++) {
        col_cells part = {cells.text, cells.marks + done * cells.stride, cells.stride,
                          COL_MIN(cells.count - done, 64)};
        uint64_t scales[64], refused = 0;
        FOR_EACH_GROUP(part, read, parse_real(&g, shape, values + row, scales + row));
        for (size_t row = 0; row < part.count; row += LANES) {
            words digits = load(values + row), scale = load(scales + row);
            numbers is_doubtful;
            reals value = nearest_real(digits, (numbers)(scale & 31), &is_doubtful);
            refused |= lane_bits(is_doubtful | ~(value < shape.beyond)) << row;
            store(values + row, (words)value | scale >> 63 << 63);
        }
        *read &= ~refused;
    }
}

COL_INLINE words date_digits(group *g, col_date_shape shape) { /* YYYYMMDD */
    words front = fetch(g->start, 0), back = fetch(g->start, 2) ^ EACH_BYTE('0');
    g->faults |= (front ^ EACH_BYTE(shape.mark)) &
                 (shape.order == 'Y' ? 0xff0000ff00000000 : 0xff0000ff0000);
    front ^= EACH_BYTE('0');
    if (shape.order == 'Y')
        return (front & UINT32_MAX) | (front >> 8 & 0xffff00000000) | (back >> 48 << 48);
    words first = front & 0xffff, second = front >> 24 & 0xffff;
    return back >> 32 |
           (shape.order == 'm' ? first << 32 | second << 48 : second << 32 | first << 48);
}

/* Leaves February 29 to the caller, and so needs no test for a leap year. */
COL_INLINE words parse_date(group *g, col_date_shape shape) {
    words digits = date_digits(g, shape);
    g->faults |= above_nine(digits);
    words pairs = join_pairs(digits);
    words year = join_quads(pairs) & UINT32_MAX, month = pairs >> 32 & 0xff, day = pairs >> 48;
    /* A bit for each month, and two bits for its days beyond 28. */
    words is_month = shift_right(ALL(0x1ffe), (numbers)month) & 1;
    words days = 28 + (shift_right(ALL(0x3bbeecc), (numbers)(month + month)) & 3);
    refuse(g, (year == 0) | (is_month == 0) | (day == 0) | ((numbers)day > (numbers)days));

    /* Years that start in March end in the leap day. Dividing is done by multiplying. */
    words early = (words)((numbers)month < 3);
    year += early;
    month += early & 12;
    words century = times(year, 5243) >> 19;
    return (times(year, 1461) >> 2) - century + (century >> 2) + ((times(month, 979) - 2919) >> 5) +
           day - 719469;
}

static void date(col_cells cells, col_date_shape shape, int64_t *days, uint64_t *read) {
    FOR_EACH_GROUP(cells, read,
                   (refuse(&g, g.length != 10), store(days + row, parse_date(&g, shape))));
}

/* `length` counts the point too, or is 0. */
COL_INLINE words parse_nanos(group *g, numbers length) {
    words unwanted = shift_left(ALL(UINT64_MAX), 8 * (length - 1)) | (words)(length == 0);
    words digits = (fetch(g->start, 20) ^ EACH_BYTE('0')) & ~unwanted;
    words ninth = (fetch(g->start, 28) ^ '0') & 0xff & (words)(length == 10);
    g->faults |= above_nine(ninth) | ((fetch(g->start, 19) ^ '.') & 0xff & (words)(length != 0));
    refuse(g, (length < 0) | (length == 1) | (length > 10));
    return times(eight_digits(g, digits), 10) + ninth;
}

COL_INLINE words parse_offset(group *g, unsigned length) { /* In seconds. */
    words zone = fetch(g->end, -(ptrdiff_t)length), sign = zone & 0xff;
    if (length == 1) {
        g->faults |= sign ^ 'Z';
        return ALL(0);
    }
    zone = (zone >> 8 ^ load_u64("00:00\0\0")) & low_bits(8 * (size_t)length - 8);
    g->faults |= (zone & 0xff0000) | above_nine(zone);
    words pairs = join_pairs((zone & 0xffff) | (zone >> 24 << 16));
    words hours = pairs & 0xffff, minutes = pairs >> 16, west = (words)(sign == '-');
    refuse(g, ((sign != '+') & (sign != '-')) | ((numbers)hours > 18) | ((numbers)minutes > 59));
    return ((times(hours, 3600) + times(minutes, 60)) ^ west) - west;
}

COL_INLINE void parse_timestamp(group *g, col_date_shape shape, uint64_t *out) {
    words days = parse_date(g, shape), divider = fetch(g->start, 10) & 0xff;
    words clock = fetch(g->start, 11) ^ load_u64("00:00:00");
    g->faults |= (clock & 0x0000ff0000ff0000) | above_nine(clock);
    words pairs = join_pairs((clock & 0xffff00000000ffff) | (clock >> 8 & 0xffff0000));
    numbers hour = (numbers)(pairs & 0xff), minute = (numbers)(pairs >> 16 & 0xff);
    numbers second = (numbers)(pairs >> 48);
    refuse(g, ((divider != ' ') & (divider != 'T')) | (hour > 23) | (minute > 59) | (second > 59));
    words seconds =
        days * 86400 + times((words)hour, 3600) + times((words)minute, 60) + (words)second;
    if (shape.zone_length) seconds -= parse_offset(g, shape.zone_length);
    refuse(g, seconds == UINT64_MAX); /* ORC cannot hold all of that second. */

    numbers rest = g->length - (19 + shape.zone_length);
    words nanos = lane_bits(rest != 0) ? parse_nanos(g, rest) : ALL(0);
    for (size_t i = 0; i < LANES; i++) {
        out[2 * i] = nanos[i];
        out[2 * i + 1] = seconds[i];
    }
}

static void timestamp(col_cells cells, col_date_shape shape, uint64_t *pairs, uint64_t *read) {
    FOR_EACH_GROUP(cells, read, parse_timestamp(&g, shape, pairs + 2 * row));
}

KERNEL_TABLE(digits_kernels) = {fixed, real, date, timestamp};
