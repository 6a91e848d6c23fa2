<?php

declare(strict_types=1);

namespace Haricot\Wire;

use Haricot\OnDuplicate;
use Haricot\RetryRule;
use InvalidArgumentException;

/**
 * One command. Every word is checked here, so that no text can end a word or the line.
 *
 * @internal
 */
final class Request
{
    private const MAX_LINE_BYTES = 1024;

    public readonly string $line;

    /**
     * @param list<int|string> $arguments The block's length is added after these.
     * @param list<string> $options Words made by `options()`
     */
    public function __construct(
        public readonly string $verb,
        array $arguments = [],
        array $options = [],
        public readonly ?string $block = null,
    ) {
        $words = [$verb, ...$arguments, ...($block === null ? [] : [strlen($block)]), ...$options];
        $this->line = implode(' ', array_map(self::word(...), $words)) . "\r\n";
        if (strlen($this->line) > self::MAX_LINE_BYTES) {
            throw new InvalidArgumentException(sprintf("'%s' takes at most %d bytes", $verb, self::MAX_LINE_BYTES));
        }
    }

    /**
     * Makes a `name=value` word of each value that is not null. A float is a time in seconds.
     *
     * @param array<string, int|float|bool|string|null> $values
     * @return list<string>
     */
    public static function options(array $values): array
    {
        $words = [];
        foreach ($values as $name => $value) {
            if ($value !== null) {
                $words[] = "$name=" . self::word(match (true) {
                    is_bool($value) => $value ? 'true' : 'false',
                    is_float($value) => sprintf('%.3F', $value),
                    default => $value,
                });
            }
        }
        return $words;
    }

    /**
     * The options of a job, as `put-with` and `add-schedule` take them.
     *
     * @return list<string>
     */
    public static function job(
        string $tube,
        ?int $priority,
        ?float $delay,
        ?float $ttr,
        ?string $key,
        RetryRule $rule,
        ?string $lane,
        ?float $ttl,
        ?OnDuplicate $onDuplicate,
        ?string $group,
        ?string $waitFor,
    ): array {
        return self::options([
            'tube' => $tube,
            'pri' => $priority,
            'delay' => $delay,
            'ttr' => $ttr,
            'key' => $key,
            'lane' => $lane === '' ? null : self::encode($lane),
            // A ttl that is rounded to 0 would be no limit at all.
            'ttl' => $ttl > 0.0 ? max($ttl, 0.001) : $ttl,
            'on-duplicate' => $onDuplicate?->value,
            'group' => $group,
            'wait-for' => $waitFor,
        ] + $rule->options());
    }

    /** Makes one word of any text, for the options that the server decodes. */
    public static function encode(?string $text): ?string
    {
        return $text === null ? null : preg_replace_callback(
            '/[\x00-\x20%\x7f]/',
            fn (array $match) => sprintf('%%%02X', ord($match[0])),
            $text,
        );
    }

    public function bytes(): string
    {
        return $this->block === null ? $this->line : "$this->line$this->block\r\n";
    }

    private static function word(int|string $value): string
    {
        if (is_int($value) && $value < 0) {
            throw new InvalidArgumentException("a number must not be negative, but is $value");
        }
        $word = (string) $value;
        if ($word === '' || preg_match('/[\x00-\x20\x7f]/', $word) !== 0) {
            $shown = addcslashes($word, "\0..\37\177");
            throw new InvalidArgumentException("'$shown' is empty, or has a space or a control character");
        }
        return $word;
    }
}
