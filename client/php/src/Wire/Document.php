<?php

declare(strict_types=1);

namespace Haricot\Wire;

/**
 * The YAML that the server writes: a flat map, in which a key may hold a list of flat maps.
 * A key that is missing reads as 0, "", false or an empty list.
 *
 * @internal
 */
final class Document
{
    /** @var array<string, int|bool|string> */
    private array $values = [];
    /** @var array<string, list<self>> */
    private array $lists = [];

    public static function parse(string $yaml): self
    {
        $document = $entry = new self();
        $list = '';
        foreach (explode("\n", $yaml) as $line) {
            if (preg_match('/^(- |  |)([\w-]+): ?(.*)$/', $line, $match) !== 1) {
                continue;
            }
            [, $indent, $key, $value] = $match;
            if ($indent === '- ') {
                $document->lists[$list][] = $entry = new self();
            }
            if ($indent !== '') {
                $entry->values[$key] = self::scalar($value);
            } elseif ($value === '' || $value === '[]') {
                $list = $key;
            } else {
                $document->values[$key] = self::scalar($value);
            }
        }
        return $document;
    }

    /** @return array<string, int|bool|string> */
    public function values(): array
    {
        return $this->values;
    }

    public function number(string $key): int
    {
        return (int) ($this->values[$key] ?? 0);
    }

    /** Null if the key is missing. */
    public function optionalNumber(string $key): ?int
    {
        return isset($this->values[$key]) ? $this->number($key) : null;
    }

    public function text(string $key): string
    {
        return (string) ($this->values[$key] ?? '');
    }

    public function flag(string $key): bool
    {
        return ($this->values[$key] ?? false) === true;
    }

    /** @return list<string> */
    public function words(string $key): array
    {
        return $this->text($key) === '' ? [] : explode(' ', $this->text($key));
    }

    /**
     * Reads a text of `name=value` words.
     *
     * @return array<string, string>
     */
    public function options(string $key): array
    {
        $options = [];
        foreach ($this->words($key) as $word) {
            $parts = explode('=', $word, 2);
            $options[$parts[0]] = $parts[1] ?? '';
        }
        return $options;
    }

    /** @return list<self> */
    public function entries(string $key): array
    {
        return $this->lists[$key] ?? [];
    }

    private static function scalar(string $text): int|bool|string
    {
        return match (true) {
            str_starts_with($text, '"') => stripcslashes(substr($text, 1, -1)),
            $text === 'true' => true,
            $text === 'false' => false,
            $text === (string) (int) $text => (int) $text,
            default => $text,
        };
    }
}
