<?php

declare(strict_types=1);

namespace Haricot\Laravel;

use Illuminate\Contracts\Events\Dispatcher;
use Illuminate\Support\ServiceProvider;

/** Reports the failures of every queue connection whose jobs come from beanstalkd's driver. */
final class HaricotServiceProvider extends ServiceProvider
{
    public function boot(Dispatcher $events): void
    {
        (new FailureListener($this->app))->listenTo($events);
    }
}
