<?php

declare(strict_types=1);

namespace Haricot\Wire;

use Haricot\Exception\Refused;
use Haricot\Exception\Unsupported;

/**
 * The server's answer to one command.
 *
 * @internal
 */
final class Reply
{
    public readonly string $word;

    public function __construct(
        private readonly string $verb,
        private readonly string $line,
        public readonly string $block,
    ) {
        $this->word = explode(' ', $line)[0];
    }

    /** Throws unless the reply begins with one of these words. */
    public function expect(string ...$words): self
    {
        if ($this->word === 'UNKNOWN_COMMAND') {
            throw new Unsupported($this->verb);
        }
        return in_array($this->word, $words, true) ? $this : throw new Refused($this->verb, $this->line);
    }

    /** Like `expect()`, but gives null for NOT_FOUND. */
    public function ifFound(string ...$words): ?self
    {
        return $this->word === 'NOT_FOUND' ? null : $this->expect(...$words);
    }

    /** Like `expect()`, but gives false for NOT_FOUND. */
    public function is(string $word): bool
    {
        return $this->ifFound($word) !== null;
    }

    /** The word after the first. */
    public function argument(): string
    {
        return explode(' ', $this->line)[1] ?? '';
    }

    public function number(): int
    {
        return (int) $this->argument();
    }

    public function document(): Document
    {
        return Document::parse($this->expect('OK')->block);
    }
}
