<?php

// Makes the classes of Debian's Laravel and Symfony loadable, for the two shops and for Psalm.

declare(strict_types=1);

require 'Illuminate/autoload.php';
require 'Pheanstalk/autoload.php';
require 'Symfony/Bundle/FrameworkBundle/autoload.php';
require 'Symfony/Component/Messenger/Bridge/Beanstalkd/autoload.php';
