<?php

// Gives a function that makes Laravel's handler of exceptions, out of what to do with each.

declare(strict_types=1);

use Illuminate\Contracts\Debug\ExceptionHandler;

return fn (Closure $note) => new class ($note) implements ExceptionHandler {
    public function __construct(private Closure $note)
    {
    }

    public function report(Throwable $e): void
    {
        ($this->note)($e);
    }

    public function shouldReport(Throwable $e): bool
    {
        return true;
    }

    public function render($request, Throwable $e): void
    {
    }

    public function renderForConsole($output, Throwable $e): void
    {
    }
};
