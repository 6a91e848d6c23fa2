<?php

declare(strict_types=1);

namespace Haricot\Result;

use Haricot\Wire\Document;

/** A name such as `tenant-*`, and the settings that it gives to the tubes that match. */
final class Pattern
{
    public readonly string $name;
    /** @var array<string, string> Its own, as `configureTube()` takes them. */
    public readonly array $settings;

    /** @internal */
    public function __construct(Document $document)
    {
        $this->name = $document->text('pattern');
        $this->settings = $document->options('settings');
    }
}
